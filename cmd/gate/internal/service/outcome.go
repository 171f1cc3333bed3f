package service

import (
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/gate/gate/cmd/gate/internal/store"
	"github.com/gate/gate/gate"
)

// How much of a result is kept for the dashboard.
const (
	keptFindings = 50
	keptChanges  = 100
	keptCode     = 64 << 10
	keptOutput   = 4 << 10 // of each end of each stream
	keptLine     = 400     // of a message, a path or a line of code
	keptNotes    = 10

	briefFindings = 10
	briefText     = 2 << 10
)

// start copies the whole characters in the first limit bytes of text, so that the rest can be freed.
func start(text string, limit int) string {
	for end := limit; end < len(text); end-- {
		if utf8.RuneStart(text[end]) || end <= max(limit-utf8.UTFMax, 0) {
			return strings.Clone(text[:end])
		}
	}
	return strings.Clone(text)
}

func excerpt(text string, limit int) string {
	if len(text) <= limit {
		return strings.Clone(text)
	}
	return start(text, limit) + "…"
}

func ends(text string) (first string, omitted int, last string) {
	if len(text) <= 2*keptOutput {
		return strings.Clone(text), 0, ""
	}
	first, last = start(text, keptOutput), strings.Clone(strings.ToValidUTF8(text[len(text)-keptOutput:], ""))
	return first, len(text) - len(first) - len(last), last
}

// around returns the part of a long line in which a finding starts.
func around(line string, column int) string {
	const lead = 40
	if len(line) <= keptLine || column <= lead {
		return excerpt(line, keptLine)
	}
	for offset := range line {
		if column--; column <= lead {
			return "…" + excerpt(line[offset:], keptLine)
		}
	}
	return excerpt(line, keptLine)
}

// newOutcome keeps no reference to the request or the result, which may be large.
func (c *Call) newOutcome(action, code string, result *gate.Result) store.Outcome {
	source := &store.Source{Code: start(code, keptCode)}
	source.CodeOmitted = len(code) - len(source.Code)
	o := store.Outcome{
		Time: time.Now().UTC().Truncate(time.Microsecond), Started: c.received.UTC().Truncate(time.Microsecond),
		ID: c.id, User: c.account.name, Action: action, Verdict: result.Verdict, Text: store.Text{Source: source},
		Replica: c.service.cluster.name(),
	}
	if len(result.Files) > 0 {
		o.Path = excerpt(result.Files[0].Path, keptLine)
	}
	addFindings(&o, result.Files)
	if result.Run != nil {
		addRun(&o, result.Run)
		o.OpenNetwork = slices.Contains(c.service.gate.Options().Allow, "network")
	}
	return o
}

func addFindings(o *store.Outcome, files []gate.File) {
	o.Findings = []store.Finding{}
	for _, warnings := range []bool{false, true} {
		for _, file := range files {
			for _, f := range file.Findings {
				if (f.Level == gate.LevelWarn) != warnings {
					continue
				}
				if !slices.Contains(o.Rules, f.Rule) {
					o.Rules = append(o.Rules, f.Rule)
				}
				if len(o.Findings) == keptFindings {
					o.FindingsOmitted++
					continue
				}
				o.Lines = append(o.Lines, around(f.SourceLine, f.Column))
				f.SourceLine, f.Message = "", excerpt(f.Message, keptLine)
				o.Findings = append(o.Findings, store.Finding{Path: excerpt(file.Path, keptLine), Finding: f})
			}
		}
	}
}

func addRun(o *store.Outcome, run *gate.Run) {
	o.Status, o.ExitCode, o.Limit, o.Usage, o.History = run.Status, run.ExitCode, run.Limit, new(run.Usage), run.History
	keep := func(changes []gate.Change) []gate.Change {
		kept := slices.Clone(changes[:min(len(changes), keptChanges)])
		o.ChangesOmitted += len(changes) - len(kept)
		for i := range kept {
			kept[i].Path = excerpt(kept[i].Path, keptLine)
		}
		return kept
	}
	o.Changes, o.SetAside, o.Output = keep(run.Changes), keep(run.SetAside), &store.Output{Value: excerpt(run.ValueRepr, keptOutput)}
	o.Stdout, o.StdoutOmitted, o.StdoutEnd = ends(run.Stdout)
	o.Stderr, o.StderrOmitted, o.StderrEnd = ends(run.Stderr)
	for _, note := range run.Notes[:min(len(run.Notes), keptNotes)] {
		o.Notes = append(o.Notes, excerpt(note, keptLine))
	}
}

// brief is the form of an outcome in a list.
func brief(o store.Outcome) store.Outcome {
	shown := min(len(o.Findings), briefFindings)
	o.Findings, o.FindingsOmitted = o.Findings[:shown], o.FindingsOmitted+len(o.Findings)-shown
	o.Changes, o.SetAside, o.ChangesOmitted = nil, nil, o.ChangesOmitted+len(o.Changes)+len(o.SetAside)
	o.Text = briefOf(o.Text)
	return o
}

func briefOf(whole store.Text) (text store.Text) {
	if whole.Source != nil {
		text.Source = &store.Source{Code: excerpt(whole.Code, briefText)}
	}
	if whole.Output != nil {
		text.Output = &store.Output{Stdout: excerpt(whole.Stdout, briefText), Stderr: excerpt(whole.Stderr, briefText)}
	}
	return text
}
