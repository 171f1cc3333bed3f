package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/gate/gate/gate"
)

// Concise prints one line for each finding, in the form that compilers use and editors read.
func Concise(w io.Writer, check Check) error {
	out := bufio.NewWriter(w)
	for _, file := range check.Files {
		for _, note := range notesOf(file.Path, file.Findings) {
			if !note.hasColumns {
				note.Column = 1
			}
			fmt.Fprintf(out, "%s: %s: %s [%s]\n", Place(file.Path, 0, note.Line, note.Column), severity(note.Level), Safe(note.Message), Safe(note.Rule))
		}
	}
	return out.Flush()
}

// Count is how many findings a rule has at one level.
type Count struct {
	Rule  string     `json:"rule"`
	Level gate.Level `json:"level"`
	Count int        `json:"count"`
}

// Counts lists the rules that have findings, the most frequent first. The list is not nil.
func Counts(files []gate.File) []Count {
	totals := map[Count]int{}
	for _, file := range files {
		for _, finding := range file.Findings {
			totals[Count{Rule: finding.Rule, Level: finding.Level}]++
		}
	}
	counts := slices.AppendSeq([]Count{}, maps.Keys(totals))
	for i := range counts {
		counts[i].Count = totals[counts[i]]
	}
	slices.SortFunc(counts, func(a, b Count) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Level, b.Level))
	})
	return counts
}

// Statistics prints the check's counts and then the summary.
func Statistics(w io.Writer, check Check) error {
	for _, count := range check.Statistics {
		width := len(fmt.Sprint(check.Statistics[0].Count))
		if _, err := fmt.Fprintf(w, "%*d  %s  %s\n", width, count.Count, count.Level, Safe(count.Rule)); err != nil {
			return err
		}
	}
	return Summary(w, check)
}
