package service

import (
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/gate/gate/cmd/gate/internal/store"
	"github.com/gate/gate/gate"
)

func TestCutsFallBetweenCharacters(t *testing.T) {
	for shift := range 4 {
		text := strings.Repeat("x", shift) + strings.Repeat("😀", keptOutput) + strings.Repeat("y", shift)
		first, omitted, last := ends(text)
		if !utf8.ValidString(first) || !utf8.ValidString(last) || text != first+text[len(first):len(first)+omitted]+last || len(last) < keptOutput-3 {
			t.Errorf("shifted by %d: %d, %d and %d bytes", shift, len(first), omitted, len(last))
		}
	}
	if line := around(strings.Repeat("é", 5000)+"eval(x)", 5001); !strings.HasSuffix(line, "éeval(x)") || len(line) > keptLine {
		t.Errorf("the finding's part of a long line is %q", line)
	}
}

func TestADenialOutlastsAnyNumberOfWarnings(t *testing.T) {
	file := gate.File{}
	for i := range 3 * keptFindings {
		file.Findings = append(file.Findings, gate.Finding{Rule: fmt.Sprint("rule-", i), Level: gate.LevelWarn})
	}
	o := store.Outcome{Text: store.Text{Source: &store.Source{}}}
	addFindings(&o, []gate.File{file, {Path: "m.py", Findings: []gate.Finding{{Rule: "bad", Level: gate.LevelDeny, SourceLine: "bad()"}}}})
	if o.Findings[0].Path != "m.py" || o.Lines[0] != "bad()" || len(o.Rules) != len(o.Findings)+o.FindingsOmitted || len(o.Findings) != keptFindings {
		t.Errorf("%+v", o)
	}
}

func TestAFloodOfTextPushesOutItsOwn(t *testing.T) {
	cache, large := newTextCache(), &store.Source{Code: strings.Repeat("x", keptCode)}
	cache.add(&store.Outcome{ID: "quiet", User: "ada", Text: store.Text{Source: large}})
	for i := range 3 * textsMemory / keptCode {
		cache.add(&store.Outcome{ID: fmt.Sprint(i), User: fmt.Sprint("user", i%8), Text: store.Text{Source: large}})
	}
	if found := cache.find([]string{"quiet", "0"}, false); len(found) != 1 || found["quiet"].Source == nil || len(cache.byID) > textsMemory/keptCode {
		t.Errorf("%d of the oldest two are left, and %d in all", len(found), len(cache.byID))
	}
}

func TestAPlotCoversItsPeriodWhateverTheClocks(t *testing.T) {
	since := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for minutes, want := range map[time.Duration]int{1: 1, 15: 15, 60: 60, 61: 31, 24 * 60: 60} {
		now := since.Add(minutes*time.Minute - time.Second)
		points := plot([]store.Point{{Time: since, Runs: 1}, {Time: now.Add(time.Hour), Denials: 1}}, since, now)
		if len(points) != want || points[0].Runs != 1 || points[want-1].Denials != 1 {
			t.Errorf("%d minutes: %d points", minutes, len(points))
		}
	}
}
