package judge

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/gate/gate/gate/internal/policy"
	"github.com/gate/gate/gate/internal/suggest"
)

const defaultProfile = "default"

// terms is the part of the options that can differ from path to path.
type terms struct {
	levels policy.Levels
	// allowed holds the user's own grants, and grants those together with the profile's.
	allowed, grants []string
}

// change is a checked amendment to terms.
type change struct {
	profile *policy.Profile // nil keeps it
	allow   []string
	levels  map[string]string
}

func (t terms) with(c change) terms {
	if c.profile != nil {
		t.levels.Profile = c.profile
	}
	if len(c.levels) > 0 {
		chosen := map[string]string{}
		maps.Copy(chosen, t.levels.Chosen)
		maps.Copy(chosen, c.levels)
		t.levels.Chosen = chosen
	}
	t.allowed = slices.Concat(t.allowed, c.allow)
	t.grants = slices.Concat(t.allowed, t.levels.Profile.Grants)
	slices.Sort(t.grants)
	t.grants = slices.Compact(t.grants)
	return t
}

func (j *Judge) newChange(o Override) (change, error) {
	c := change{allow: o.Allow, levels: map[string]string{}}
	if o.Profile != "" {
		var err error
		if c.profile, err = j.engine.Profile(o.Profile); err != nil {
			return c, err
		}
	}
	for _, grant := range o.Allow {
		if known := []string{"dynamic-code", "loopback", "network", "subprocess"}; !slices.Contains(known, grant) {
			return c, suggest.Unknown("grant", grant, known)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(o.Levels)) {
		level := string(o.Levels[id])
		switch rule, err := j.engine.Find(id); {
		case err != nil:
			return c, err
		case level != policy.Off && level != policy.Warn && level != policy.Deny:
			return c, fmt.Errorf("the level of %s is %q; it must be off, warn or deny", id, level)
		case rule.Fixed && level != policy.Deny:
			return c, fmt.Errorf("the rule %s cannot be lowered to %s", id, level)
		}
		c.levels[id] = level
	}
	return c, nil
}

func (j *Judge) selectRules(selected, ignored []string) error {
	for i, id := range slices.Concat(selected, ignored) {
		rule, err := j.engine.Find(id)
		if err != nil {
			return err
		}
		if rule.Fixed && i >= len(selected) {
			return fmt.Errorf("the rule %s cannot be ignored", id)
		}
	}
	j.terms.levels.Select, j.terms.levels.Ignore = selected, ignored
	return nil
}

// override is a change for the files that match any of its absolute patterns.
type override struct {
	change
	patterns []string
}

func (j *Judge) newOverride(o Override) (override, error) {
	if len(o.Paths) == 0 {
		return override{}, errors.New("it names no paths")
	}
	root, err := filepath.Abs(o.Root)
	if err != nil {
		return override{}, err
	}
	root = strings.NewReplacer(`*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`, `\`, `\\`).
		Replace(filepath.ToSlash(root))
	var patterns []string
	for _, pattern := range o.Paths {
		switch {
		case pattern == "" || !doublestar.ValidatePattern(pattern):
			return override{}, fmt.Errorf("%q is not a valid pattern", pattern)
		case filepath.IsAbs(pattern):
		case pattern != "." && !strings.Contains(strings.TrimSuffix(pattern, "/"), "/"):
			pattern = path.Join(root, "**", pattern)
		default:
			pattern = path.Join(root, pattern)
		}
		patterns = append(patterns, pattern, path.Join(pattern, "**"))
	}
	c, err := j.newChange(o)
	return override{c, patterns}, err
}

// termsFor applies the overrides that match a file.
func (j *Judge) termsFor(file string) (terms, error) {
	t := j.terms
	if len(j.overrides) == 0 {
		return t, nil
	}
	file, err := filepath.Abs(file)
	file = filepath.ToSlash(file)
	for _, o := range j.overrides {
		if slices.ContainsFunc(o.patterns, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, file) }) {
			t = t.with(o.change)
		}
	}
	return t, err
}
