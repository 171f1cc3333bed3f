package baseline

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gate/gate/gate"
)

// findings reads "deny:a warn:b" as levels and fingerprints, on lines 1, 2...
func findings(text string) []gate.Finding {
	var list []gate.Finding
	for i, word := range strings.Fields(text) {
		level, fingerprint, _ := strings.Cut(word, ":")
		list = append(list, gate.Finding{
			Rule: "rule", Level: gate.Level(level), Fingerprint: fingerprint, Line: i + 1, Fixed: fingerprint == "fixed",
		})
	}
	return list
}

func TestUnknown(t *testing.T) {
	for _, c := range []struct {
		before, after string
		wantLines     []int
	}{
		{"deny:a deny:b", "deny:b deny:a", nil},
		{"deny:a", "deny:b deny:a", []int{1}},
		{"deny:a deny:a", "deny:a deny:a deny:a", []int{3}},
		{"warn:a", "deny:a", []int{1}},
		{"deny:a", "warn:a", nil},
		{"deny:a", "warn:a deny:a", []int{1}},
		{"deny:fixed", "deny:fixed", []int{1}},
	} {
		b := New(".")
		b.Add("a.py", findings(c.before))
		b.Add("other.py", findings(c.after))
		var lines []int
		for _, finding := range b.Unknown("./a.py", findings(c.after)) {
			lines = append(lines, finding.Line)
		}
		if !slices.Equal(lines, c.wantLines) {
			t.Errorf("%s, then %s: lines %v are new, want %v", c.before, c.after, lines, c.wantLines)
		}
	}
}

func TestAnUnchangedLineIsTheKnownOne(t *testing.T) {
	after := findings("deny:a deny:a")
	after[0].SourceLine, after[1].SourceLine = "added = eval(x)", "old = eval(x)"
	b := New(".")
	b.Add("a.py", after[1:])
	if unknown := b.Unknown("a.py", after); !slices.Equal(unknown, after[:1]) {
		t.Errorf("got %+v", unknown)
	}
}

func TestTheFileIsSortedWithALineForEachEntry(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "baseline.json")
	b := New(dir)
	b.Add(filepath.Join(dir, "src", "b.py"), findings("deny:z warn:y deny:z deny:fixed"))
	b.Add(filepath.Join(dir, "a.py"), findings("deny:x"))
	if err := b.Write(path); err != nil {
		t.Fatal(err)
	}
	want := `{
  "version": 2,
  "findings": [
    {"path":"a.py","rule":"rule","level":"deny","fingerprint":"x","count":1},
    {"path":"src/b.py","rule":"rule","level":"warn","fingerprint":"y","count":1},
    {"path":"src/b.py","rule":"rule","level":"deny","fingerprint":"z","count":2}
  ]
}
`
	if got, _ := os.ReadFile(path); string(got) != want {
		t.Errorf("got\n%s", got)
	}
}

func TestOtherFilesAreNeitherReadNorReplaced(t *testing.T) {
	for text, want := range map[string]string{
		"import os\n":                      "not a baseline: line 1",
		`{"version": 1, "files": []}`:      "not a baseline",
		`[]`:                               "not a baseline",
		`{"version": 3, "findings": {}}`:   "has version 3, and this gate reads up to version 2",
		`{"version": "1", "findings": []}`: "must be a plain whole number",
		`{"version": 1, "findings": [{"path": "a", "rule": "r", "level": "DENY", "fingerprint": "f", "count": 1}]}`: "must be warn or deny",
		`{"version": 1, "findings": [{}]}`:      "finding 1 needs",
		"{\"version\": 1,\n\"findings\": [3]}":  "line 2: unexpected number",
		"{\"version\": 1,\n\"findings\": [{\"p": "not a baseline: line 2",
	} {
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		if _, err := Read(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
		err := New(".").Write(path)
		if after, _ := os.ReadFile(path); err == nil || string(after) != text {
			t.Errorf("%s was replaced", text)
		}
	}
}

func TestAConflictedBaselineCanBeWrittenAfresh(t *testing.T) {
	path := filepath.Join(t.TempDir(), "baseline.json")
	text := "{\"findings\": [\n<<<<<<< HEAD\n{\"fingerprint\":\"a\"}\n=======\n>>>>>>> other\n]}"
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(path); err == nil || !strings.Contains(err.Error(), "merge conflict") {
		t.Errorf("got %v", err)
	}
	if err := New(".").Write(path); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(path); err != nil {
		t.Error(err)
	}
}
