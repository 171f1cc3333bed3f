// Package audit writes and reads the audit log. docs/running.md describes its lines.
package audit

import (
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/gate/gate/gate/internal/judge"
	"github.com/gate/gate/runner"
)

const (
	version     = 1
	maxFindings = 100
)

// The events that gate logs by itself.
const (
	Decision = "decision"
	Result   = "result"
	Tool     = "tool"
)

// Record is one line of the audit log.
type Record struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	Event   string    `json:"event"`
	// Action is "run", "step" or "exit" for a REPL, "import" for a module judged while a program ran,
	// a tool's name, or a caller's own, such as "check".
	Action string `json:"action,omitempty"`
	// ID is the same in all the lines of one request.
	ID           string        `json:"id,omitempty"`
	User         string        `json:"user"`
	Path         string        `json:"path,omitempty"`
	CodeDigest   string        `json:"code_digest,omitempty"`
	PolicyDigest string        `json:"policy_digest"`
	Verdict      judge.Verdict `json:"verdict,omitempty"`
	Findings     []Finding     `json:"findings"`
	// FindingsOmitted counts those left out: after the first hundred, only each rule's first is kept.
	FindingsOmitted int `json:"findings_omitted,omitempty"`
	// Modules maps the path of each local module judged with the code to its digest.
	Modules  map[string]string `json:"modules,omitempty"`
	Status   runner.Status     `json:"status,omitempty"`
	ExitCode *int              `json:"exit_code,omitempty"`
	Usage    *runner.Usage     `json:"usage,omitempty"`
	// History is the id under which the changes can be undone.
	History string `json:"history,omitempty"`
	// Error says why the request was refused or failed.
	Error string `json:"error,omitempty"`
	// Detail holds whatever else a caller of Gate.Audit wants on record.
	Detail map[string]string `json:"detail,omitempty"`
	// Code is kept only under RunOptions.AuditCode.
	Code string `json:"code,omitempty"`
}

// Finding is a finding with the file that it is in.
type Finding struct {
	Path string `json:"path"`
	judge.Finding
}

// NewDecision returns the record of judging code.
func NewDecision(action, code string, files []judge.File) Record {
	record := Record{Event: Decision, Action: action, Code: code, CodeDigest: Digest(code), Verdict: judge.Worst(files)}
	listed := map[string]bool{}
	for i, file := range files {
		if i == 0 {
			record.Path = file.Path
		}
		for _, finding := range file.Findings {
			if len(record.Findings) >= maxFindings && listed[finding.Rule] {
				record.FindingsOmitted++
				continue
			}
			listed[finding.Rule] = true
			record.Findings = append(record.Findings, Finding{file.Path, finding})
		}
	}
	return record
}

// Digest identifies a text, as "sha256:<hex>".
func Digest(code string) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(code)))
}
