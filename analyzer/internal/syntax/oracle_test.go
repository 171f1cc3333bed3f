package syntax

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
)

const fixtures = "../../../testdata/syntax"

func python315(t testing.TB) string {
	t.Helper()
	python := os.Getenv("GATE_TEST_PYTHON315")
	if python == "" {
		t.Skip("needs Python 3.15: set GATE_TEST_PYTHON315")
	}
	return python
}

func newestPython(t testing.TB) string {
	t.Helper()
	if python := os.Getenv("GATE_TEST_PYTHON315"); python != "" {
		return python
	}
	return "python3"
}

func evaluate(t testing.TB, python, expression string) string {
	t.Helper()
	output, err := exec.Command(python, "-c", "import sys, sysconfig; print("+expression+")").Output()
	if err != nil {
		t.Fatalf("%s: %v", python, err)
	}
	return strings.TrimSpace(string(output))
}

func minorVersion(t testing.TB, python string) int {
	t.Helper()
	minor, err := strconv.Atoi(evaluate(t, python, "sys.version_info.minor"))
	if err != nil {
		t.Fatal(err)
	}
	return minor
}

// reading is what CPython makes of one text.
type reading struct {
	Tree  string // empty if ast.parse refuses
	Names []string
}

// askCPython reads each of inputs, which are all of one kind: "path", "text" or "compile". It executes none.
func askCPython(t testing.TB, python, kind string, inputs []string) []reading {
	t.Helper()
	var requests bytes.Buffer
	for _, input := range inputs {
		if err := json.NewEncoder(&requests).Encode(map[string]string{kind: input}); err != nil {
			t.Fatal(err)
		}
	}
	command := exec.Command(python, fixtures+"/oracle.py")
	command.Stdin, command.Stderr = &requests, os.Stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v", python, err)
	}
	readings := make([]reading, len(inputs))
	answers := json.NewDecoder(bytes.NewReader(output))
	for i := range readings {
		if err := answers.Decode(&readings[i]); err != nil {
			t.Fatal(err)
		}
	}
	return readings
}

// difference shows where two normal forms part, or is empty.
func difference(got, want string) string {
	if got == want {
		return ""
	}
	i := 0
	for i < min(len(got), len(want)) && got[i] == want[i] {
		i++
	}
	around := func(s string) string { return s[max(i-100, 0):min(i+100, len(s))] }
	return "\n   gate: " + around(got) + "\nCPython: " + around(want)
}
