package config

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/gate/gate/gate"
	"github.com/gate/gate/runner"
)

// Loosening is one way in which a configuration lets more pass than another.
type Loosening struct {
	Message string
	// words lead to its line: each is looked for from the one before it on.
	words []string
}

// Line returns the number of the configuration's line that has most to do with the change.
func (l Loosening) Line(lines []string) int {
	at := max(0, slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(strings.TrimLeft(line, "[ \t"), "tool.gate") }))
	for _, word := range l.words {
		at += max(0, slices.IndexFunc(lines[at:], func(line string) bool {
			code, _, _ := strings.Cut(line, "#")
			return strings.Contains(code, word)
		}))
	}
	return at + 1
}

type loosenings []Loosening

func (l *loosenings) add(message string, words ...string) { *l = append(*l, Loosening{message, words}) }

// Loosenings lists what passes under after and might not have passed under before.
func Loosenings(before, after *Config) []Loosening {
	var l loosenings
	was, is := before.written, after.written
	l.terms("", override{Profile: was.Profile, Allow: was.Allow, Rules: was.Rules}, override{Profile: is.Profile, Allow: is.Allow, Rules: is.Rules})
	l.gained("exclude", was.Exclude, slices.DeleteFunc(slices.Clone(is.Exclude), func(pattern string) bool {
		return slices.ContainsFunc(was.Exclude, func(wider string) bool { return strings.HasPrefix(path.Clean(pattern), path.Clean(wider)+"/") })
	}))
	l.gained("allow-hosts", was.AllowHosts, is.AllowHosts)
	l.lost("forbidden-imports", was.ForbiddenImports, is.ForbiddenImports)
	for _, policy := range missingFrom(after.Options.Policies, before.Options.Policies) {
		l.add(fmt.Sprintf("the policy %q is no longer loaded", filepath.Base(policy)), "policy")
	}
	switch {
	case len(is.AllowedImports) == 0 && len(was.AllowedImports) > 0:
		l.add("allowed-imports no longer restricts what is imported")
	case len(was.AllowedImports) > 0 || was.Profile == "strict":
		l.gained("allowed-imports", was.AllowedImports, is.AllowedImports)
	}
	if after.Baseline != "" && after.Baseline != before.Baseline {
		l.add(fmt.Sprintf("the findings in %q are now left out", is.Baseline), "baseline")
	}
	l.limits(before, after)
	l.overrides(was, is)
	return l
}

func missingFrom(list, items []string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return slices.Contains(list, item) })
}

func (l *loosenings) gained(key string, was, is []string) {
	for _, item := range missingFrom(was, is) {
		l.add(fmt.Sprintf("%s now has %q", key, item), key, item)
	}
}

func (l *loosenings) lost(key string, was, is []string) {
	for _, item := range missingFrom(is, was) {
		l.add(fmt.Sprintf("%s no longer has %q", key, item), key)
	}
}

// terms compares what can be set both for all files and in an override. Where is "" or names the override's paths.
func (l *loosenings) terms(where string, was, is override) {
	var start []string
	if where != "" {
		start = []string{"overrides", is.Paths[0]}
	}
	add := func(message string, words ...string) { l.add(message+where, slices.Concat(start, words)...) }
	was.Profile, is.Profile = cmp.Or(was.Profile, "default"), cmp.Or(is.Profile, "default")
	if order := []string{"project", "default", "strict"}; slices.Index(order, is.Profile) < slices.Index(order, was.Profile) {
		add(fmt.Sprintf("the profile goes from %s to %s", was.Profile, is.Profile), "profile")
	}
	for _, grant := range missingFrom(was.Allow, is.Allow) {
		add(grant+" is now allowed", "allow", grant)
	}
	ids := slices.AppendSeq(slices.Collect(maps.Keys(was.Rules)), maps.Keys(is.Rules))
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		switch then, now := was.Rules[id], is.Rules[id]; {
		case weight(now, is.Profile, id) >= weight(then, was.Profile, id) || then == now:
		case now == "":
			add(fmt.Sprintf("%s is no longer set to %s", id, then), "rules")
		default:
			add(fmt.Sprintf("%s is lowered to %s", id, now), "rules", id)
		}
	}
}

// weight orders levels. A rule that is left to itself may both warn and deny, unless the profile silences it.
func weight(level gate.Level, profile, id string) int {
	if g, err := gate.New(gate.Options{Profile: profile}); level == "" && err == nil {
		if rule, err := g.Rule(id); err == nil && rule.Level == gate.LevelOff {
			level = gate.LevelOff
		}
	}
	return slices.Index([]gate.Level{gate.LevelOff, gate.LevelWarn, "", gate.LevelDeny}, level)
}

func (l *loosenings) limits(before, after *Config) {
	was, is := before.Options.Limits.WithDefaults(), after.Options.Limits.WithDefaults()
	for i, key := range limitKeys() {
		name := runner.LimitNames()[i]
		if before.written.Limits[key] == nil && after.written.Limits[key] == nil || was.Text(name) == is.Text(name) || was.Text(name) == "" {
			continue
		}
		var alone gate.Limits
		err := alone.Set(name, is.Text(name))
		if err == nil {
			_, err = was.Lower(alone)
		}
		if err != nil {
			l.add(fmt.Sprintf("the limit %s goes from %s to %s", key, was.Text(name), cmp.Or(is.Text(name), "none")), "limits", key)
		}
	}
}

// overrides compares the terms that each list of paths has under the two files.
func (l *loosenings) overrides(was, is settings) {
	var seen [][]string
	for _, o := range slices.Concat(is.Overrides, was.Overrides) {
		if slices.ContainsFunc(seen, func(paths []string) bool { return slices.Equal(paths, o.Paths) }) {
			continue
		}
		seen = append(seen, o.Paths)
		// Both start from today's settings, whose own changes are reported once, above.
		if then, now := is.under(was.Overrides, o.Paths), is.under(is.Overrides, o.Paths); !reflect.DeepEqual(then, now) {
			l.terms(" for "+strings.Join(o.Paths, ", "), then, now)
		}
	}
}

// under lays the overrides that name all of the paths over the settings.
func (s settings) under(overrides []override, paths []string) override {
	terms := override{Paths: paths, Profile: s.Profile, Allow: s.Allow, Rules: map[string]gate.Level{}}
	maps.Copy(terms.Rules, s.Rules)
	for _, o := range overrides {
		if len(missingFrom(o.Paths, paths)) == 0 {
			terms.Profile, terms.Allow = cmp.Or(o.Profile, terms.Profile), slices.Concat(terms.Allow, o.Allow)
			maps.Copy(terms.Rules, o.Rules)
		}
	}
	return terms
}
