//go:build linux

package gate_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gate/gate/gate"
)

func auditRecords(t *testing.T, path string) (records []gate.AuditRecord) {
	t.Helper()
	log, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for record, err := range gate.ReadAudit(bytes.NewReader(log)) {
		if err != nil {
			t.Fatal(err)
		}
		records = append(records, record)
	}
	return records
}

func TestAuditFollowsEveryDecision(t *testing.T) {
	log := filepath.Join(t.TempDir(), "audit.jsonl")
	repl, _ := newREPL(t, gate.Options{Run: gate.RunOptions{Audit: log}})
	linesAtStart := 0
	mustRun(t, repl, gate.Request{
		Code: "print(open('h.py', 'w').write('import ctypes'))", ID: "one", User: "ada",
		Streams: gate.Streams{Stdout: &cancelOnWrite{cancel: func() { linesAtStart = len(auditRecords(t, log)) }}},
	})
	wantDenied(t, repl, gate.Request{Code: "import h", ID: "two", User: "ada"})
	mustRun(t, repl, gate.Request{Code: "open('g.py', 'w').close(); import g", ID: "three", User: "bob"})

	var got []string
	for _, r := range auditRecords(t, log) {
		got = append(got, fmt.Sprintln(r.ID, r.User, r.Event, r.Action, r.Verdict, len(r.Findings), len(r.Modules), r.Status == gate.StatusExited))
	}
	want := []string{
		"one ada decision step allow 0 0 false\n", "one ada result step allow 0 0 true\n",
		"two ada decision step deny 1 1 false\n",
		"three bob decision step allow 0 0 false\n", "three bob decision import allow 0 0 false\n", "three bob result step allow 0 0 true\n",
	}
	if diff := cmp.Diff(want, got); diff != "" || linesAtStart != 1 {
		t.Errorf("%d lines while the first step ran\n%s", linesAtStart, diff)
	}
}

func TestAuditWritersDoNotInterleave(t *testing.T) {
	log := filepath.Join(t.TempDir(), "audit.jsonl")
	var writers sync.WaitGroup
	for range 4 {
		g, _ := newRunner(t, gate.Options{Run: gate.RunOptions{Audit: log, AuditCode: true}}, nil)
		writers.Go(func() {
			for range 25 {
				if err := g.Audit(gate.AuditRecord{Event: "test", Code: strings.Repeat("x", 100_000)}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	text, _ := os.ReadFile(log)
	whole := 0
	for line := range bytes.Lines(text) {
		if json.Valid(line) {
			whole++
		}
	}
	if whole != 100 {
		t.Errorf("%d whole lines, want 100", whole)
	}
}

func TestAuditGoesOnAfterATornLine(t *testing.T) {
	log := filepath.Join(t.TempDir(), "audit.jsonl")
	putFile(t, log, "\ufeff"+`{"version":1,"event":"first"}`+"\r\n"+`{"version":1,"ev`)
	g, _ := newRunner(t, gate.Options{Run: gate.RunOptions{Audit: log}}, nil)
	if err := g.Audit(gate.AuditRecord{Event: "second"}); err != nil {
		t.Fatal(err)
	}
	if records := auditRecords(t, log); len(records) != 2 || records[1].Event != "second" {
		t.Errorf("got %+v", records)
	}
}

func TestReadAuditRefusesWhatItCannotUnderstand(t *testing.T) {
	for log, want := range map[string]string{
		`{"version":2,"time":5}`:     "line 1 of the audit log: it has version 2",
		"{\"version\":1}\nnot a log": "line 2 of the audit log: invalid character",
		`{"event":"decision"}`:       "it has no version",
		"{\"version\":1}\r{}\r":      "line 1 of the audit log: more follows its record",
	} {
		var last error
		for _, last = range gate.ReadAudit(strings.NewReader(log)) {
		}
		if last == nil || !strings.Contains(last.Error(), want) {
			t.Errorf("%q: error %v, want %q", log, last, want)
		}
	}
}

func TestAuditLineKeepsEveryRuleOfManyFindings(t *testing.T) {
	findings := append(slices.Repeat([]gate.Finding{{Rule: "common"}}, 150), gate.Finding{Rule: "rare"})
	record := gate.NewAuditDecision("check", "", gate.NewResult([]gate.File{gate.NewFile("a.py", findings)}))
	if len(record.Findings) != 101 || record.Findings[100].Rule != "rare" || record.FindingsOmitted != 50 {
		t.Errorf("%d findings and %d omitted", len(record.Findings), record.FindingsOmitted)
	}
}
