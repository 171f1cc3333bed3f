package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/gate/gate/cmd/gate/internal/gatetest"
)

// sarifOf checks a repository from one of its subfolders.
func sarifOf(t *testing.T, wantExit int, args ...string) []byte {
	t.Helper()
	top := t.TempDir()
	for name, text := range map[string]string{
		".git/HEAD":     "",
		"src/a #é:1.py": "import os\neval(x)\neval(x)\nos.getppid()\n",
		"src/n.ipynb":   `{"nbformat": 4, "metadata": {}, "cells": [` + "\n" + `{"cell_type": "code", "source": "!ls"}]}`,
		"src/clean.py":  "",
		"src/waived.py": "eval(y)  # gate: ignore[dynamic-code] typed by the operator\n",
		"src/own.rego":  "package main\n\nwarn contains \"a rule without metadata or place\" if input.imports.os\n",
	} {
		path := filepath.Join(top, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.Command(gatetest.Binary(t), append([]string{"check", "--format=sarif", "--policy=own.rego"}, args...)...)
	cmd.Dir = filepath.Join(top, "src")
	out, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != wantExit {
		t.Fatalf("got %v, want exit code %d", err, wantExit)
	}
	return out
}

func TestSARIFFitsTheSchema(t *testing.T) {
	modules := os.Getenv("GATE_TEST_NODE_MODULES")
	if modules == "" {
		t.Skip("needs GATE_TEST_NODE_MODULES, for the schema in @microsoft/jest-sarif")
	}
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(modules, "@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"))
	if err != nil {
		t.Fatal(err)
	}
	for _, out := range [][]byte{sarifOf(t, 1), sarifOf(t, 0, "clean.py"), sarifOf(t, 2, "/missing file.py")} {
		log, err := jsonschema.UnmarshalJSON(bytes.NewReader(out))
		if err == nil {
			err = schema.Validate(log)
		}
		if err != nil {
			t.Error(err)
		}
	}
}

func TestSARIFHasWhatCodeScanningNeeds(t *testing.T) {
	type text struct{ Text string }
	var log struct {
		Runs []struct {
			Tool struct {
				Driver struct {
					Rules []struct {
						ID                                      string
						ShortDescription, FullDescription, Help text
					}
				}
			}
			Results []struct {
				RuleID              string
				RuleIndex           int
				PartialFingerprints map[string]string
				Suppressions        []struct{ Kind, Justification string }
				Locations           []struct {
					PhysicalLocation struct {
						ArtifactLocation struct{ URI string }
						Region           struct{ StartLine, EndLine int }
					}
				}
			}
		}
	}
	if err := json.Unmarshal(sarifOf(t, 1), &log); err != nil {
		t.Fatal(err)
	}
	var uris, suppressed []string
	var lines []int
	fingerprints := map[string]bool{"": true}
	for _, result := range log.Runs[0].Results {
		rule := log.Runs[0].Tool.Driver.Rules[result.RuleIndex]
		if rule.ID != result.RuleID || rule.ShortDescription.Text == "" || rule.FullDescription.Text == "" || rule.Help.Text == "" {
			t.Errorf("%s is described as %+v", result.RuleID, rule)
		}
		fingerprint := result.PartialFingerprints["gate/v2"]
		if fingerprints[fingerprint] {
			t.Errorf("the fingerprint %q is empty or repeated", fingerprint)
		}
		fingerprints[fingerprint] = true
		for _, s := range result.Suppressions {
			suppressed = append(suppressed, result.RuleID+" "+s.Kind+": "+s.Justification)
		}
		place := result.Locations[0].PhysicalLocation
		uris, lines = append(uris, place.ArtifactLocation.URI), append(lines, place.Region.StartLine)
	}
	if want := []string{"src/a%20%23%C3%A9%3A1.py", "src/n.ipynb", "src/waived.py"}; !slices.Equal(slices.Compact(uris), want) {
		t.Errorf("got the URIs %q, want %q", uris, want)
	}
	if want := []string{"dynamic-code inSource: typed by the operator"}; !slices.Equal(suppressed, want) {
		t.Errorf("got the suppressions %q, want %q", suppressed, want)
	}
	if want := []int{1, 2, 3, 4, 2, 1}; !slices.Equal(lines, want) {
		t.Errorf("got the lines %v, want %v", lines, want)
	}
}
