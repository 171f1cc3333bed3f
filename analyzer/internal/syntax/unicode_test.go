package syntax

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"golang.org/x/text/unicode/rangetable"
	"golang.org/x/text/unicode/runenames"
)

var update = flag.Bool("update", false, "rewrite generated files")

func TestUnicodeTables(t *testing.T) {
	python := python315(t)
	// The tables complete the Unicode of the oldest Go that builds gate, whichever runs this test.
	oldest := rangetable.Assigned("15.0.0")
	names, assigned := map[rune]string{}, []rune{}
	for code := range unicode.MaxRune + 1 {
		if name := runenames.Name(code); name != "" && unicode.Is(oldest, code) {
			names[code], assigned = name, append(assigned, code)
		}
	}
	known, err := json.Marshal(map[string]any{"names": names, "assigned": assigned})
	if err != nil {
		t.Fatal(err)
	}
	command := exec.Command(python, fixtures+"/unicode_tables.py")
	command.Stdin, command.Stderr = bytes.NewReader(known), os.Stderr
	tables, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	if *update {
		if err := os.WriteFile("unicode.txt", tables, 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(tables) != unicodeData {
		t.Error("unicode.txt is stale; run this test with -update")
	}
}

func TestEveryCharacterNameResolves(t *testing.T) {
	const list = `
import sys, unicodedata
for code in range(sys.maxunicode + 1):
    name = unicodedata.name(chr(code), "")
    if name:
        print(code, name)`
	output, err := exec.Command(newestPython(t), "-c", list).Output()
	if err != nil || len(output) < 1<<20 {
		t.Fatalf("listed %d bytes of names: %v", len(output), err)
	}
	for line := range strings.Lines(string(output)) {
		code, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if got, ok := characterNamed(name); !ok || strconv.Itoa(int(got)) != code {
			t.Fatalf("%s is %d (found: %t), want %s", name, got, ok, code)
		}
	}
}
