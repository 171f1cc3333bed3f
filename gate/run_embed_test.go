//go:build linux

package gate_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The sandbox executes the embedding program again, and none of that program's own code may run then.
const embeddingProgram = `package main

import (
	"context"
	"fmt"
	"log"

	"github.com/gate/gate/gate"
)

func init() { fmt.Println("init") }

func main() {
	g, err := gate.New(gate.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer g.Close()
	result, err := g.Run(context.Background(), gate.Request{Code: "print(6 * 7)"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(result.Run.Stdout, result.Run.Stderr)
}
`

func TestRunFromAnotherModule(t *testing.T) {
	root, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join(root, name))
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	const module = "github.com/gate/gate"
	// The same requirements, so that nothing needs to be fetched.
	requirements := strings.Replace(read("go.mod"), "module "+module, "module example.com/harness", 1) +
		"\nrequire " + module + " v0.0.0\nreplace " + module + " => " + root + "\n"
	cmd := exec.Command("go", "run", ".")
	cmd.Dir = folderWith(t, map[string]string{"go.mod": requirements, "go.sum": read("go.sum"), "main.go": embeddingProgram})
	if output, err := cmd.CombinedOutput(); err != nil || string(output) != "init\n42\n" {
		t.Errorf("got %q, %v", output, err)
	}
}
