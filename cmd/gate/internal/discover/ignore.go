package discover

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/gate/gate/cmd/gate/internal/textfile"
)

const maxIgnoreFileSize = 16 << 20

// ignoreFiles is in rising precedence.
var ignoreFiles = [...]string{".gitignore", ".ignore"}

// ignoreRule is one line of an ignore file.
type ignoreRule struct {
	base        string // the absolute folder that glob is relative to
	glob        string
	anchored    bool // glob is matched against the path below base, not the last name
	foldersOnly bool
	negated     bool
}

// ignoreRules is in rising precedence.
type ignoreRules []ignoreRule

// inheritedRules returns the rules that reach dir from the folders above it in its repository.
func inheritedRules(dir string) ignoreRules {
	top := RepositoryRoot(dir)
	if top == "" || top == dir {
		return nil
	}
	parent := filepath.Dir(dir)
	rules := inheritedRules(parent)
	if parent == top {
		rules = repositoryRules(top)
	}
	for _, name := range ignoreFiles {
		rules = rules.with(filepath.Join(parent, name), parent)
	}
	return rules
}

// repositoryRules returns the rules that git keeps outside the work tree at top.
func repositoryRules(top string) ignoreRules {
	home, _ := os.UserHomeDir()
	global := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "ignore")
	if out, err := exec.Command("git", "-C", top, "config", "--path", "core.excludesFile").Output(); err == nil {
		global = strings.TrimSuffix(string(out), "\n")
	}
	return ignoreRules{}.with(global, top).with(filepath.Join(top, ".git", "info", "exclude"), top)
}

// with adds the rules of a file. One that cannot be read ignores nothing, so more is checked.
func (rules ignoreRules) with(path, base string) ignoreRules {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return rules
	}
	text, err := textfile.Read(path, maxIgnoreFileSize)
	if err != nil {
		return rules
	}
	rules = slices.Clip(rules)
	for line := range strings.Lines(string(text)) {
		if rule, ok := parseRule(strings.TrimRight(line, "\r\n"), base); ok {
			rules = append(rules, rule)
		}
	}
	return rules
}

func parseRule(line, base string) (ignoreRule, bool) {
	glob := strings.TrimRight(line, " ")
	if strings.HasSuffix(glob, `\`) && glob != line {
		glob += " "
	}
	if glob == "" || glob[0] == '#' {
		return ignoreRule{}, false
	}
	rule := ignoreRule{base: base}
	glob, rule.negated = strings.CutPrefix(glob, "!")
	glob, rule.foldersOnly = strings.CutSuffix(glob, "/")
	rule.anchored = strings.Contains(glob, "/")
	// Unlike doublestar, git has no {a,b}, and its "a/**" does not match a itself.
	glob = strings.NewReplacer(`\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`).Replace(glob)
	if strings.Contains(glob, "[:") {
		glob = withoutClasses(glob)
	}
	if strings.HasSuffix(glob, "/**") {
		glob += "/*"
	}
	rule.glob = strings.TrimPrefix(glob, "/")
	return rule, doublestar.ValidatePattern(rule.glob)
}

// withoutClasses spells out the named classes in brackets, such as [[:digit:]], which doublestar does not know.
func withoutClasses(glob string) string {
	ranges := strings.NewReplacer(
		"[:alnum:]", "0-9A-Za-z", "[:alpha:]", "A-Za-z", "[:blank:]", " \t", "[:cntrl:]", "\x01-\x1f\x7f", "[:digit:]", "0-9",
		"[:graph:]", `\!-~`, "[:lower:]", "a-z", "[:print:]", " -~", "[:punct:]", "\\!-/:-@\\[-`\\{-~", "[:space:]", " \t-\r",
		"[:upper:]", "A-Z", "[:xdigit:]", "0-9A-Fa-f")
	return regexp.MustCompile(`\[(\[:[a-z]+:\]|[^]])+\]`).ReplaceAllStringFunc(glob, func(set string) string {
		return "[" + ranges.Replace(set[1:])
	})
}

// ignores looks only at the absolute path itself, and not at the folders above it.
func (rules ignoreRules) ignores(path string, isDir bool) bool {
	name := filepath.Base(path)
	for _, rule := range slices.Backward(rules) {
		subject := name
		if rule.anchored {
			subject = strings.TrimPrefix(filepath.ToSlash(path[len(rule.base):]), "/")
		}
		if (isDir || !rule.foldersOnly) && doublestar.MatchUnvalidated(rule.glob, subject) {
			return !rule.negated
		}
	}
	return false
}
