package since

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/gate/gate/cmd/gate/internal/config"
	"github.com/gate/gate/cmd/gate/internal/textfile"
	"github.com/gate/gate/gate"
)

const maxSettingsSize = 256 << 20

// Settings lists what a check obeyed. Its paths are absolute.
type Settings struct {
	// Named is the configuration of --config, or nil. Without one, Found lists those that the check came across.
	Named *config.Config
	Found []*config.Config
	// Scopes lists the files and folders that were checked.
	Scopes              []string
	Policies, Baselines []string
}

// Loosenings returns the files of the settings that let more pass than they did, with a finding at each change.
func (p *Past) Loosenings(ctx context.Context, s Settings) ([]gate.File, error) {
	wanted := slices.Concat(s.Policies, s.Baselines)
	if s.Named != nil {
		wanted = append(wanted, s.Named.Path)
	}
	for i := range wanted {
		wanted[i] = p.Then(wanted[i])
	}
	var configured []string
	err := p.Export(ctx, p.dir, func(name string) bool {
		then := filepath.Join(p.dir, name)
		if config.IsName(path.Base(name)) {
			configured = append(configured, filepath.Dir(then))
			return true
		}
		return slices.ContainsFunc(wanted, func(folder string) bool { return isWithin(then, folder) })
	})
	if err != nil {
		return nil, err
	}
	c := comparison{p, map[string][]gate.Finding{}}
	if s.Named != nil {
		if then := p.Then(s.Named.Path); then != "" {
			c.configs(load(then, s.Named.Path), s.Named)
		}
	} else if err := c.foundConfigs(s, configured); err != nil {
		return nil, err
	}
	for _, policy := range s.Policies {
		c.policy(policy)
	}
	for _, baseline := range s.Baselines {
		c.baseline(baseline)
	}
	var files []gate.File
	for _, name := range slices.Sorted(maps.Keys(c.findings)) {
		slices.SortStableFunc(c.findings[name], byPlace)
		files = append(files, gate.NewFile(name, c.findings[name]))
	}
	return files, nil
}

func isWithin(path, folder string) bool {
	return folder != "" && (path == folder || strings.HasPrefix(path, folder+string(filepath.Separator)))
}

// load returns a past configuration under its present path. One that is missing or faulty is as none.
func load(then, today string) *config.Config {
	if file, err := config.LoadAs(then, today); err == nil {
		return file
	}
	return &config.Config{}
}

type comparison struct {
	*Past
	// findings is keyed by today's path.
	findings map[string][]gate.Finding
}

func (c comparison) add(file string, lines []string, line int, message string) {
	finding := loosening(lines, line, message)
	if !slices.Contains(c.findings[file], finding) {
		c.findings[file] = append(c.findings[file], finding)
	}
}

// foundConfigs compares what governs each checked folder that has a configuration or, as in the past folders, had one.
func (c comparison) foundConfigs(s Settings, past []string) error {
	folders := slices.DeleteFunc(past, func(folder string) bool {
		_, gone := os.Stat(c.Today(folder))
		return gone != nil || !slices.ContainsFunc(s.Scopes, func(scope string) bool {
			return isWithin(folder, c.Then(scope)) || isWithin(c.Then(scope), folder)
		})
	})
	for _, file := range s.Found {
		folders = append(folders, c.Then(filepath.Dir(file.Path)))
	}
	slices.Sort(folders)
	var today config.Finder
	for _, folder := range slices.Compact(folders) {
		if folder == "" {
			continue
		}
		then := config.Nearest(folder)
		if !isWithin(then, c.dir) {
			then = config.Nearest(filepath.Dir(c.Top))
		}
		now, err := today.Find(c.Today(folder))
		if err != nil {
			return err
		}
		if now == nil {
			now = &config.Config{}
		}
		c.configs(load(then, c.Today(then)), now)
	}
	return nil
}

func (c comparison) configs(before, after *config.Config) {
	isGone := after.Path == "" || len(filepath.Dir(before.Path)) > len(filepath.Dir(after.Path))
	lines := linesOf(after.Path)
	for _, change := range config.Loosenings(before, after) {
		if isGone {
			c.add(before.Path, nil, 1, "with this configuration gone, "+change.Message)
		} else {
			c.add(after.Path, lines, change.Line(lines), change.Message)
		}
	}
}

// policy reports every change, since gate cannot tell which of two policies is the stricter. A new policy only adds.
func (c comparison) policy(today string) {
	names := map[string]bool{}
	for _, root := range []string{c.Then(today), today} {
		if _, err := os.Stat(root); err != nil {
			return
		}
		// The walk's function returns no error: a file that cannot be read counts as changed.
		_ = filepath.WalkDir(root, func(name string, _ fs.DirEntry, _ error) error {
			if name == root || gate.IsPolicyFile(name) {
				names[name[len(root):]] = true
			}
			return nil
		})
	}
	for name := range names {
		before, after := linesOf(c.Then(today)+name), linesOf(today+name)
		same := 0
		for same < min(len(before), len(after)) && before[same] == after[same] {
			same++
		}
		switch {
		case len(after) == 0 && len(before) > 0:
			c.add(today+name, nil, 1, "this part of the policy is gone")
		case !slices.Equal(before, after):
			c.add(today+name, after, min(same+1, len(after)), "the policy has changed from here on, and may let more pass")
		}
	}
}

// baseline relies on each entry's having a line of its own. One that is laid out otherwise is reported whenever it changes.
func (c comparison) baseline(today string) {
	if c.Then(today) == "" {
		return
	}
	known := map[string]bool{}
	for _, line := range linesOf(c.Then(today)) {
		known[strings.Trim(line, " \t,")] = true
	}
	lines, first, count := linesOf(today), 0, 0
	for i, line := range lines {
		if entry := strings.Trim(line, " \t,"); !known[entry] && len(entry) > len("{}") && !isBaselineFrame(entry) {
			if count++; count == 1 {
				first = i + 1
			}
		}
	}
	if count > 0 {
		c.add(today, lines, first, fmt.Sprintf("the baseline has %s", english.Plural(count, "new or changed entry", "new or changed entries")))
	}
}

func isBaselineFrame(line string) bool {
	return line == `"findings": [` || strings.HasPrefix(line, `"version": `) && len(line) <= len(`"version": 10`)
}

// linesOf returns nil for a file that cannot be read.
func linesOf(name string) (lines []string) {
	text, _ := textfile.Read(name, maxSettingsSize)
	for line := range strings.Lines(string(text)) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines
}
