package config

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"github.com/pelletier/go-toml/v2"
)

// inProject is the shape of a pyproject.toml around gate's table.
type inProject[T any] struct {
	Tool struct {
		Gate T `toml:"gate"`
	} `toml:"tool"`
}

// decode reads gate's keys from [tool.gate] if the file is a pyproject.toml or
// holds nothing but that table, and otherwise from the top.
func decode(text []byte, isProject bool) (settings, error) {
	var table map[string]any
	if err := toml.Unmarshal(text, &table); err != nil {
		return settings{}, placed(text, err, "")
	}
	if tool := toolTable(table); tool != nil && (isProject || len(table) == 1) {
		var project inProject[settings]
		err := decodeTable(text, &project, tool, 2)
		return project.Tool.Gate, err
	}
	if isProject {
		return settings{}, errNoTable
	}
	var file settings
	err := decodeTable(text, &file, table, 0)
	return file, err
}

func toolTable(document map[string]any) map[string]any {
	tools, _ := document["tool"].(map[string]any)
	table, _ := tools["gate"].(map[string]any)
	return table
}

// decodeTable checks the keys of gate's table, which lies depth tables down in text, and fills target.
func decodeTable(text []byte, target any, table map[string]any, depth int) error {
	// First, since a newer file is likely to have keys that are unknown here.
	if version, ok := table["version"].(int64); ok && version != formatVersion {
		return fmt.Errorf("the file has version %d, and this gate reads version %d", version, formatVersion)
	}
	if err := checkKeys(table, keysOf[settings](), ""); err != nil {
		return err
	}
	overrides, ok := table["overrides"].([]any)
	if !ok && table["overrides"] != nil {
		return errors.New(expectedForm([]string{"overrides"}))
	}
	for _, entry := range overrides {
		keys, _ := entry.(map[string]any)
		if err := checkKeys(keys, keysOf[override](), "overrides."); err != nil {
			return err
		}
	}
	err := toml.Unmarshal(text, target)
	if problem, ok := errors.AsType[*toml.DecodeError](err); ok && len(problem.Key()) > depth {
		return placed(text, err, expectedForm(problem.Key()[depth:]))
	}
	return placed(text, err, "")
}

func checkKeys(table map[string]any, known []string, prefix string) error {
	for _, key := range slices.Sorted(maps.Keys(table)) {
		if !slices.Contains(known, key) {
			return unknownKey(key, known, prefix)
		}
	}
	return nil
}

// placed gives a TOML error its line and, if not empty, another message. The line is quoted
// in ASCII, which shows up a pasted no-break space or curly quote.
func placed(text []byte, err error, message string) error {
	problem, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return err
	}
	isType := message != ""
	if !isType {
		message = strings.TrimPrefix(problem.Error(), "toml: ")
	}
	line, column := problem.Position()
	lines := strings.Split(string(text), "\n")
	source := strings.TrimSuffix(lines[min(max(line, 1), len(lines))-1], "\r")
	// The decoder takes the first byte of such a character for all of it.
	if r, size := utf8.DecodeRuneInString(source[min(max(column-1, 0), len(source)):]); size > 1 && !isType {
		message = unexpected(r)
	}
	return fmt.Errorf("line %d: %s, in %+.80q", line, message, source)
}

func unexpected(r rune) string {
	switch {
	case r == '\u00a0' || r == '\u202f':
		return fmt.Sprintf("%U is a no-break space; type a plain one", r)
	case unicode.In(r, unicode.Pi, unicode.Pf):
		return fmt.Sprintf("%U is a curly quote; type a straight one", r)
	}
	return fmt.Sprintf("TOML allows the character %U only within quotes", r)
}

// expectedForm replaces the decoder's message for a value of the wrong type, which speaks of Go.
func expectedForm(key []string) string {
	form := "a list of strings, such as [\"a\", \"b\"]"
	switch last := key[len(key)-1]; {
	case slices.Contains(key[:len(key)-1], "rules"):
		form = `"off", "warn" or "deny"`
	case last == "version":
		form = "a whole number"
	case last == "profile" || last == "baseline":
		form = "a string"
	case last == "limits" || last == "rules":
		form = "a table"
	case last == "overrides":
		form = "a list of tables, each headed [[overrides]]"
	}
	return strings.Join(key, ".") + " must be " + form
}

// unknownKey suggests the nearest key, which may belong in another table. It also lists
// those of the key's own table, since a synonym such as "levels" for "rules" is not near in spelling.
func unknownKey(name string, own []string, prefix string) error {
	tables := []struct {
		prefix string
		keys   []string
	}{{prefix, own}, {"", keysOf[settings]()}, {"limits.", limitKeys()}, {"overrides.", keysOf[override]()}}

	// Over half of a name's letters must be right for it to be a misspelling.
	nearest, least := "", (len(name)+1)/2
	for _, table := range tables {
		for _, known := range table.keys {
			distance := levenshtein.ComputeDistance(strings.ToLower(name), known)
			if strings.Contains(known, name) || strings.Contains(name, known) {
				distance = min(distance, 2)
			}
			if distance < least {
				nearest, least = table.prefix+known, distance
			}
		}
	}
	keys := strings.Join(own, ", ")
	if nearest == "" {
		return fmt.Errorf("unknown key %q; the keys here are %s", prefix+name, keys)
	}
	return fmt.Errorf("unknown key %q; did you mean %q? The keys here are %s", prefix+name, nearest, keys)
}

func keysOf[T any]() []string {
	var keys []string
	for field := range reflect.TypeFor[T]().Fields() {
		keys = append(keys, field.Tag.Get("toml"))
	}
	return keys
}
