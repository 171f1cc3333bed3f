package baseline

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/gate/gate/cmd/gate/internal/textfile"
	"github.com/gate/gate/gate"
)

const (
	formatVersion = 2
	maxSize       = 256 << 20
)

type entry struct {
	key
	Count int `json:"count"`
}

// Read loads a baseline file. Its paths are relative to its own folder.
func Read(path string) (*Baseline, error) {
	text, err := textfile.Read(path, maxSize)
	if err != nil {
		return nil, fmt.Errorf("reading the baseline: %w", err)
	}
	file, err := decode(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	b := New(filepath.Dir(path))
	b.version = file.Version
	for _, entry := range file.Findings {
		b.counts[entry.key] += entry.Count
	}
	return b, nil
}

var errConflict = errors.New("the baseline has an unresolved merge conflict; --write-baseline writes it afresh")

type stored struct {
	Version  int     `json:"version"`
	Findings []entry `json:"findings"`
}

func decode(text []byte) (*stored, error) {
	var file stored
	err := json.Unmarshal(text, &file)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		if bytes.Contains(text, []byte("\n<<<<<<< ")) && bytes.Contains(text, []byte(`"fingerprint"`)) {
			return nil, errConflict
		}
		return nil, fmt.Errorf("not a baseline: line %d: %w", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), err)
	}
	mistyped, isMistyped := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case file.Version > formatVersion:
		return nil, fmt.Errorf("the baseline has version %d, and this gate reads up to version %d", file.Version, formatVersion)
	case isMistyped && mistyped.Field == "version":
		return nil, fmt.Errorf(`not a baseline: its "version" must be a plain whole number, such as %d`, formatVersion)
	case file.Version < 1 || file.Findings == nil:
		return nil, errors.New(`not a baseline: it needs a "version" and a list "findings"`)
	}
	if isMistyped {
		return nil, fmt.Errorf("line %d: unexpected %s", 1+bytes.Count(text[:mistyped.Offset], []byte("\n")), mistyped.Value)
	}
	for i, entry := range file.Findings {
		if entry.Path == "" || entry.Rule == "" || entry.Level == "" || entry.Fingerprint == "" || entry.Count < 1 {
			return nil, fmt.Errorf("finding %d needs a path, rule, level, fingerprint and count", i+1)
		}
		if entry.Level != gate.LevelWarn && entry.Level != gate.LevelDeny {
			return nil, fmt.Errorf("finding %d has the level %+q; it must be warn or deny", i+1, entry.Level)
		}
	}
	return &file, err
}

// Write saves the baseline, sorted and with a line for each entry, so that it diffs
// well. It refuses to replace a file that is something else, such as a source file
// that followed the flag by mistake.
func (b *Baseline) Write(path string) error {
	if err := checkReplaceable(path); err != nil {
		return fmt.Errorf("not replacing %s: %w", path, err)
	}
	keys := slices.SortedFunc(maps.Keys(b.counts), func(x, y key) int {
		return cmp.Or(cmp.Compare(x.Path, y.Path), cmp.Compare(x.Rule, y.Rule),
			cmp.Compare(x.Fingerprint, y.Fingerprint), cmp.Compare(x.Level, y.Level))
	})
	text := fmt.Appendf(nil, "{\n  \"version\": %d,\n  \"findings\": [", formatVersion)
	for i, k := range keys {
		line, err := json.Marshal(entry{k, b.counts[k]})
		if err != nil {
			return err
		}
		if i > 0 {
			text = append(text, ',')
		}
		text = fmt.Appendf(text, "\n    %s", line)
	}
	if err := textfile.Replace(path, append(text, "\n  ]\n}\n"...)); err != nil {
		return fmt.Errorf("writing the baseline: %w", err)
	}
	return nil
}

func checkReplaceable(path string) error {
	if info, err := os.Stat(path); err != nil || info.Size() == 0 {
		return nil
	}
	text, err := textfile.Read(path, maxSize)
	if err != nil {
		return err
	}
	if _, err := decode(text); !errors.Is(err, errConflict) {
		return err
	}
	return nil
}
