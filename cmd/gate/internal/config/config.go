// Package config reads gate.toml and the [tool.gate] table of pyproject.toml.
package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/gate/gate/cmd/gate/internal/textfile"
	"github.com/gate/gate/gate"
	"github.com/gate/gate/runner"
)

const (
	formatVersion = 1
	maxSize       = 1 << 20
	ownName       = "gate.toml"
	projectName   = "pyproject.toml"
)

// Config is one configuration file. The zero value stands for having none.
type Config struct {
	// Path is absolute.
	Path string
	// Options has its paths made absolute.
	Options gate.Options
	// Baseline is absolute, or "".
	Baseline string
	exclude  []string
	written  settings
}

// settings is the file's format.
type settings struct {
	Version          int                   `toml:"version"`
	Profile          string                `toml:"profile"`
	Allow            []string              `toml:"allow"`
	AllowHosts       []string              `toml:"allow-hosts"`
	Exclude          []string              `toml:"exclude"`
	Baseline         string                `toml:"baseline"`
	Policy           []string              `toml:"policy"`
	ForbiddenImports []string              `toml:"forbidden-imports"`
	AllowedImports   []string              `toml:"allowed-imports"`
	Limits           map[string]any        `toml:"limits"`
	Rules            map[string]gate.Level `toml:"rules"`
	Overrides        []override            `toml:"overrides"`
}

type override struct {
	Paths   []string              `toml:"paths"`
	Profile string                `toml:"profile"`
	Allow   []string              `toml:"allow"`
	Rules   map[string]gate.Level `toml:"rules"`
}

var errNoTable = errors.New("there is no [tool.gate] table")

// Load reads the named file.
func Load(path string) (*Config, error) { return LoadAs(path, path) }

// LoadAs reads the file at from as if it lay at path.
func LoadAs(from, path string) (*Config, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	text, err := textfile.Read(from, maxSize)
	if err != nil {
		return nil, fmt.Errorf("reading the configuration: %w", err)
	}
	config := &Config{Path: absolute}
	file, err := decode(text, strings.EqualFold(filepath.Base(path), projectName))
	if err == nil {
		err = config.apply(file)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return config, nil
}

func (c *Config) apply(file settings) error {
	root := filepath.Dir(c.Path)
	c.Options = gate.Options{
		Profile:          file.Profile,
		Allow:            file.Allow,
		AllowHosts:       file.AllowHosts,
		Levels:           file.Rules,
		ForbiddenImports: file.ForbiddenImports,
		AllowedImports:   file.AllowedImports,
	}
	if file.AllowedImports != nil && len(file.AllowedImports) == 0 {
		return errors.New("allowed-imports is empty: list some modules, or remove the key to allow all")
	}
	if _, err := runner.ParseHosts(file.AllowHosts); err != nil {
		return fmt.Errorf("allow-hosts: %w", err)
	}
	for _, path := range file.Policy {
		c.Options.Policies = append(c.Options.Policies, c.locate(path))
	}
	if c.written = file; file.Baseline != "" {
		c.Baseline = c.locate(file.Baseline)
	}
	for i, entry := range file.Overrides {
		if len(entry.Paths) == 0 {
			return fmt.Errorf("override %d has no paths", i+1)
		}
		paths, err := patterns(entry.Paths)
		if err != nil {
			return fmt.Errorf("override %d: %w", i+1, err)
		}
		c.Options.Overrides = append(c.Options.Overrides, gate.Override{
			Paths: paths, Root: root, Profile: entry.Profile, Allow: entry.Allow, Levels: entry.Rules,
		})
	}
	var err error
	if c.exclude, err = patterns(file.Exclude); err != nil {
		return fmt.Errorf("exclude: %w", err)
	}
	return c.applyLimits(file.Limits)
}

func (c *Config) locate(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(c.Path), slashed(path))
}

// Excluding returns a configuration that only excludes, as if it lay in the folder dir. Each of the flags
// holds patterns with commas between them or, if it has braces, one pattern.
func Excluding(dir string, flags []string) (c *Config, err error) {
	var written []string
	for _, flag := range flags {
		if strings.Contains(flag, "{") {
			written = append(written, flag)
			continue
		}
		for pattern := range strings.SplitSeq(flag, ",") {
			written = append(written, strings.TrimSpace(pattern))
		}
	}
	for i, pattern := range written {
		if direct, err := filepath.Rel(dir, filepath.Join(dir, pattern)); err == nil && strings.HasPrefix(pattern, "../") {
			written[i] = "./" + filepath.ToSlash(direct) // it may lead back into dir
		}
	}
	c = &Config{Path: filepath.Join(dir, ownName)}
	c.exclude, err = patterns(written)
	return c, err
}

func (c *Config) applyLimits(values map[string]any) error {
	for i, key := range limitKeys() {
		if value, ok := values[key]; ok {
			if err := c.Options.Limits.Set(runner.LimitNames()[i], fmt.Sprint(value)); err != nil {
				return fmt.Errorf("limits.%s: %w", key, err)
			}
		}
	}
	return checkKeys(values, limitKeys(), "limits.")
}

// limitKeys spells each limit as its flag does, in the order of runner.LimitNames.
func limitKeys() []string {
	var keys []string
	for _, name := range runner.LimitNames() {
		keys = append(keys, strings.TrimPrefix(name.Flag(), "--"))
	}
	return keys
}

// slashed lets a file written on Windows mean the same everywhere.
func slashed(path string) string {
	return strings.ReplaceAll(path, `\`, "/")
}

func patterns(written []string) ([]string, error) {
	var valid []string
	for _, pattern := range written {
		if pattern == "" || pattern[0] == '!' || !doublestar.ValidatePattern(slashed(pattern)) {
			return nil, fmt.Errorf("%q is not a path pattern", pattern)
		}
		valid = append(valid, slashed(pattern))
	}
	return valid, nil
}

// ExcludesAnyOf is Excludes for an absolute path and each folder on the way to it from the configuration's own.
func (c *Config) ExcludesAnyOf(path string) bool {
	for ; path != filepath.Dir(c.Path) && path != filepath.Dir(path); path = filepath.Dir(path) {
		if c.Excludes(path) {
			return true
		}
	}
	return false
}

// Excludes reports whether an exclude pattern matches the absolute path itself.
// Patterns mean what they do in [gate.Override.Paths].
func (c *Config) Excludes(path string) bool {
	if len(c.exclude) == 0 {
		return false
	}
	relative, err := filepath.Rel(filepath.Dir(c.Path), path)
	if err != nil || relative == "." {
		return false
	}
	return slices.ContainsFunc(c.exclude, func(pattern string) bool {
		pattern, subject := strings.TrimSuffix(pattern, "/"), relative
		switch {
		case filepath.IsAbs(pattern):
			subject = path
		case !strings.Contains(pattern, "/"):
			subject = filepath.Base(path)
		}
		return doublestar.MatchUnvalidated(strings.TrimPrefix(pattern, "./"), filepath.ToSlash(subject))
	})
}
