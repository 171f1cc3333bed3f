// Package auditlog selects and prints the lines of an audit log.
package auditlog

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gate/gate/cmd/gate/internal/report"
	"github.com/gate/gate/gate"
	"github.com/gate/gate/runner"
)

// Filter selects the records that meet all its non-empty fields. Any value of a list will do.
type Filter struct {
	Users, Verdicts, Rules, Events, IDs []string
	Since, Until                        time.Time // Until is exclusive
}

// Match reports whether the record is selected.
func (f *Filter) Match(r *gate.AuditRecord) bool {
	return among(r.User, f.Users) && among(string(r.Verdict), f.Verdicts) && among(r.Event, f.Events) && among(r.ID, f.IDs) &&
		(len(f.Rules) == 0 || slices.ContainsFunc(rulesOf(r), func(rule string) bool { return among(rule, f.Rules) })) &&
		!r.Time.Before(f.Since) && (f.Until.IsZero() || r.Time.Before(f.Until))
}

func rulesOf(r *gate.AuditRecord) (rules []string) {
	for _, finding := range r.Findings {
		rules = append(rules, finding.Rule)
	}
	slices.Sort(rules)
	return slices.Compact(rules)
}

func among(value string, wanted []string) bool {
	return len(wanted) == 0 || slices.Contains(wanted, value)
}

// ParseTime reads a moment, in UTC unless it names a zone, or an age such as "90m" or "7d".
func ParseTime(text string, now time.Time) (time.Time, error) {
	if age, err := time.ParseDuration(text); err == nil {
		return now.Add(-age.Abs()), nil
	}
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil {
			return now.UTC().AddDate(0, 0, -int(days)), nil
		}
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if moment, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			return moment, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is neither a time such as 2030-01-31 or 2030-01-31T14:00:00Z nor an age such as 90m or 7d", text)
}

// Line describes the record in one line that is safe for a terminal.
func Line(r *gate.AuditRecord) string {
	parts := []string{string(r.Verdict), strings.Join(rulesOf(r), ","), string(r.Status)}
	if r.ExitCode != nil {
		parts = append(parts, "exit="+strconv.Itoa(*r.ExitCode))
	}
	if u := r.Usage; u != nil {
		memory := strings.ReplaceAll(runner.FormatSize(u.PeakMemory), " ", "")
		parts = append(parts, fmt.Sprintf("wall=%.2fs cpu=%.2fs memory=%s", u.WallSeconds, u.CPUSeconds, memory))
	}
	parts = append(parts, r.Detail["answer"], r.Detail["request"], r.Detail["message"], r.Error)
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	line := fmt.Sprintf("%s  %-26s  %-12s %-8s %-6s %s",
		r.Time.UTC().Format(time.RFC3339), cmp.Or(r.ID, "-"), r.User, r.Event, r.Action, strings.Join(parts, " "))
	return report.Safe(strings.TrimRight(line, " "))
}
