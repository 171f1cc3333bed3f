package store

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/gate/gate/gate"
)

// Outcome is what is kept of a check, a run or a step.
type Outcome struct {
	Time    time.Time    `json:"time"` // when it ended, in whole microseconds
	Started time.Time    `json:"started"`
	ID      string       `json:"id"`
	User    string       `json:"user"`
	Action  string       `json:"action"`
	Verdict gate.Verdict `json:"verdict"`
	// Path is the name that findings give to the submitted code.
	Path string `json:"path"`
	// Findings has the denials first. Rules also names the rules of those that are omitted.
	Findings        []Finding `json:"findings"`
	FindingsOmitted int       `json:"findings_omitted,omitempty"`
	Rules           []string  `json:"rules,omitempty"`

	Status         gate.Status    `json:"status,omitempty"`
	ExitCode       int            `json:"exit_code"`
	Limit          *gate.LimitHit `json:"limit,omitempty"`
	Stopped        string         `json:"stopped,omitempty"` // why the server cancelled it
	Usage          *gate.Usage    `json:"usage,omitempty"`
	OpenNetwork    bool           `json:"open_network,omitempty"` // so that Usage names no hosts
	Changes        []gate.Change  `json:"changes,omitempty"`
	SetAside       []gate.Change  `json:"set_aside,omitempty"`
	ChangesOmitted int            `json:"changes_omitted,omitempty"`
	Replica        string         `json:"replica,omitempty"`
	History        string         `json:"history,omitempty"`

	Text
}

// Finding is a finding with the file that it is in.
type Finding struct {
	Path string `json:"path"`
	gate.Finding
}

// Text is the user's own text, which is stored only where the operator has asked for that. A part that is gone is nil.
type Text struct {
	*Source
	*Output
}

// Source is the start of the code, and the line of each finding.
type Source struct {
	Code        string   `json:"code"`
	CodeOmitted int      `json:"code_omitted,omitempty"` // bytes
	Lines       []string `json:"finding_lines,omitempty"`
}

// Output has the start of each stream and, if it was long, its end and the number of bytes in between.
type Output struct {
	Stdout        string   `json:"stdout"`
	StdoutOmitted int      `json:"stdout_omitted,omitempty"`
	StdoutEnd     string   `json:"stdout_end,omitempty"`
	Stderr        string   `json:"stderr"`
	StderrOmitted int      `json:"stderr_omitted,omitempty"`
	StderrEnd     string   `json:"stderr_end,omitempty"`
	Value         string   `json:"value_repr,omitempty"`
	Notes         []string `json:"notes,omitempty"`
}

// shelfSizes says how many outcomes of a user are kept at least, on each shelf. Each kind has
// a shelf of its own, so that a flood of one kind pushes out no other.
var shelfSizes = map[string]int{"runs": 2000, "denied-runs": 2000, "checks": 200, "denied-checks": 500}

// Shelf names the kind of the outcome, for the purpose of keeping it.
func (o *Outcome) Shelf() string {
	shelf := "runs"
	if o.Action == "check" {
		shelf = "checks"
	}
	if o.Verdict == gate.Deny {
		return "denied-" + shelf
	}
	return shelf
}

// Position orders outcomes: by time, and then by id.
type Position struct {
	Micros int64
	ID     string
}

// Position is the outcome's place in the past.
func (o *Outcome) Position() Position { return Position{o.Time.UnixMicro(), o.ID} }

func (p Position) compare(q Position) int {
	return cmp.Or(cmp.Compare(p.Micros, q.Micros), strings.Compare(p.ID, q.ID))
}

// AnyLimit stands in a [Filter] for every status that a limit gives.
const AnyLimit gate.Status = "limit"

var notLimits = []gate.Status{"", gate.StatusExited, gate.StatusSignaled, gate.StatusCancelled}

// HitLimit reports whether a limit ends a run with this status.
func HitLimit(status gate.Status) bool { return !slices.Contains(notLimits, status) }

// Filter selects the newest outcomes that meet all its non-zero fields.
type Filter struct {
	ID, User, Action, Rule string
	Verdict                gate.Verdict
	Status                 gate.Status
	Since, Until           time.Time // select what was under way at any moment between them
	Before                 Position
	Limit                  int // must be set
}
