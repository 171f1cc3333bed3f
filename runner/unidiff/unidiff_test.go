package unidiff

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestDiff(t *testing.T) {
	got := Diff("a/x y", "b/\x1b", "1\n2\n3\n4\n5", "1\n2\n3\n4\nfive\n")
	want := "--- a/x y\t\n+++ \"b/\\033\"\n@@ -2,4 +2,4 @@\n 2\n 3\n 4\n-5\n\\ No newline at end of file\n+five\n"
	if got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestGitAppliesRandomEdits(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("needs git")
	}
	t.Chdir(t.TempDir())
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"a\n", "b\n", "c\r\n", "\n", "caf\xe9\n", "-- d\n", "no end", "e\r"}
	names := []string{"%d.py", "a %d.py", "é\"\\%d\n[.py"}
	var patch strings.Builder
	want := map[string]string{}
	for i := range 300 {
		var before, after string
		for range random.IntN(60) {
			piece, edit := pieces[random.IntN(len(pieces))], random.IntN(16)
			if edit != 0 {
				before += piece
			}
			if edit != 1 {
				after += piece
			}
		}
		name := fmt.Sprintf(names[i%len(names)], i)
		if err := os.WriteFile(name, []byte(before), 0o644); err != nil {
			t.Fatal(err)
		}
		want[name] = after
		patch.WriteString(Diff("a/"+name, "b/"+name, before, after))
	}
	apply := exec.Command("git", "-c", "core.autocrlf=false", "apply", "--whitespace=nowarn")
	apply.Stdin = strings.NewReader(patch.String())
	if out, err := apply.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for name, text := range want {
		if got, _ := os.ReadFile(name); string(got) != text {
			t.Errorf("%q is %q, want %q", name, got, text)
		}
	}
}
