package want

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gate/gate/gate/internal/suggest"
	"github.com/gate/gate/runner"
)

// Flags is the setting that a "# flags:" line asks for.
type Flags struct {
	Profile          string
	Allow            []string
	AllowHosts       []string
	ForbiddenImports []string
	AllowedImports   []string
	Workspace        string
	Waivers          bool
	FollowImports    bool

	limits map[runner.Limit]string
}

// Parse adds the flags of one line.
func (f *Flags) Parse(line string) error {
	for words := strings.Fields(line); len(words) > 0; words = words[1:] {
		name, value, hasValue := strings.Cut(words[0], "=")
		switch {
		case words[0] == "--waivers":
			f.Waivers = true
			continue
		case words[0] == "--follow-imports":
			f.FollowImports = true
			continue
		case !hasValue && len(words) > 1:
			words = words[1:]
			value = words[0]
		}
		if err := f.set(name, value); err != nil {
			return err
		}
	}
	return nil
}

func (f *Flags) set(name, value string) error {
	switch name {
	case "--profile":
		f.Profile = value
	case "--allow":
		f.Allow = append(f.Allow, strings.Split(value, ",")...)
	case "--allow-host":
		f.AllowHosts = append(f.AllowHosts, strings.Split(value, ",")...)
	case "--forbid-import":
		f.ForbiddenImports = append(f.ForbiddenImports, strings.Split(value, ",")...)
	case "--allow-import":
		f.AllowedImports = append(f.AllowedImports, strings.Split(value, ",")...)
	case "--workspace":
		f.Workspace = value
	default:
		return f.setLimit(name, value)
	}
	if value == "" {
		return fmt.Errorf("%s needs a value", name)
	}
	return nil
}

func (f *Flags) setLimit(flag, value string) error {
	names := runner.LimitNames()
	i := slices.IndexFunc(names, func(limit runner.Limit) bool { return limit.Flag() == flag })
	if i < 0 {
		known := []string{"--profile", "--allow", "--allow-host", "--forbid-import", "--allow-import", "--workspace", "--waivers", "--follow-imports"}
		for _, limit := range names {
			known = append(known, limit.Flag())
		}
		return suggest.Unknown("flag", flag, known)
	}
	if err := new(runner.Limits).Set(names[i], value); err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	if f.limits == nil {
		f.limits = map[runner.Limit]string{}
	}
	f.limits[names[i]] = value
	return nil
}

// Limits returns base with the limits that the flags set.
func (f *Flags) Limits(base runner.Limits) runner.Limits {
	for name, value := range f.limits {
		_ = base.Set(name, value) // Parse has tried it
	}
	return base
}
