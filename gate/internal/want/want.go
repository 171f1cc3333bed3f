// Package want reads fixtures: sources whose comments say which findings they should get.
// The syntax is described in docs/policies.md.
package want

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Case is a source that is checked by itself.
type Case struct {
	// Name is the text after "# ---".
	Name string
	// Offset is the number of lines of the file before the case.
	Offset int
	// Code is the source, with the wants still in it.
	Code  []byte
	Flags Flags
	Wants []Want
}

// Want is a finding that is expected. An empty Level or a nil Message accepts any.
type Want struct {
	Cell, Line  int
	Level, Rule string
	Message     *regexp.Regexp
}

// Finding is a finding that was made.
type Finding struct {
	Cell, Line           int
	Level, Rule, Message string
}

var (
	separator = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^# ---(?:\s+([^-\s].*?))?\s*$`) })
	comment   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`#\s*want(?::\s*|\s+|$)(.*)`) })
	item      = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:([+-]\d+)\s+)?(?:(deny|warn)\s+)?([\w.-]+)(?:\s+"((?:[^"\\]|\\.)*)")?\s*(?:,\s*|$)`)
	})
)

// Parse splits a fixture into its cases.
func Parse(path string, content []byte) ([]Case, error) {
	extension := strings.ToLower(filepath.Ext(path))
	if extension == ".ipynb" {
		return parseNotebook(path, content)
	}
	cases := []Case{{}}
	for i, line := range lines(string(content)) {
		text := strings.TrimPrefix(strings.TrimRight(line, "\r\n"), "\ufeff")
		if match := separator().FindStringSubmatch(text); match != nil && extension == ".py" {
			if i == 0 {
				cases = nil
			}
			cases = append(cases, Case{Name: match[1], Offset: i + 1})
			continue
		}
		c := &cases[len(cases)-1]
		c.Code = append(c.Code, line...)
		if err := c.read(text, 0, i+1-c.Offset); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
	}
	return cases, nil
}

// lines keeps the line ends, and takes a lone \r for one as Python does.
func lines(text string) []string {
	var all []string
	for text != "" {
		end := strings.IndexAny(text, "\r\n") + 1
		if end == 0 {
			end = len(text)
		} else if strings.HasPrefix(text[end-1:], "\r\n") {
			end++
		}
		all, text = append(all, text[:end]), text[end:]
	}
	return all
}

func parseNotebook(path string, content []byte) ([]Case, error) {
	var notebook struct {
		Cells []struct{ Source cellSource }
	}
	if err := json.Unmarshal([]byte(strings.TrimPrefix(string(content), "\ufeff")), &notebook); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	c := Case{Code: content}
	for cell, each := range notebook.Cells {
		for i, line := range lines(string(each.Source)) {
			if err := c.read(strings.TrimRight(line, "\r\n"), cell+1, i+1); err != nil {
				return nil, fmt.Errorf("%s:cell %d:%d: %w", path, cell+1, i+1, err)
			}
		}
	}
	return []Case{c}, nil
}

// cellSource is stored as a string or as a list of lines.
type cellSource string

func (s *cellSource) UnmarshalJSON(data []byte) error {
	var parts []string
	if json.Unmarshal(data, &parts) != nil {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = cellSource(strings.Join(parts, ""))
	return nil
}

// read takes the flags or the wants of one line.
func (c *Case) read(text string, cell, line int) error {
	if flags, ok := strings.CutPrefix(text, "# flags:"); ok {
		return c.Flags.Parse(flags)
	}
	match := comment().FindStringSubmatch(text)
	if match == nil {
		return nil
	}
	for rest := strings.TrimSpace(match[1]); ; {
		parts := item().FindStringSubmatch(rest)
		if parts == nil {
			return fmt.Errorf(`cannot read %q: write # want [deny|warn] RULE ["REGEXP"], with commas between several`, match[0])
		}
		shift, _ := strconv.Atoi(parts[1]) // 0 if absent
		want := Want{Cell: cell, Line: line + shift, Level: parts[2], Rule: parts[3]}
		if parts[4] != "" {
			var err error
			if want.Message, err = regexp.Compile(parts[4]); err != nil {
				return err
			}
		}
		c.Wants = append(c.Wants, want)
		if rest = rest[len(parts[0]):]; rest == "" {
			return nil
		}
	}
}

// Compare describes each want without a finding and each finding without a want.
func (c *Case) Compare(path string, findings []Finding) []string {
	type fault struct {
		cell, line int
		text       string
	}
	var faults []fault
	// The most demanding wants choose first, so that a looser one cannot take their finding.
	wants := slices.Clone(c.Wants)
	slices.SortStableFunc(wants, func(a, b Want) int { return b.demands() - a.demands() })
	left := slices.Clone(findings)
	for _, want := range wants {
		if i := slices.IndexFunc(left, want.matches); i >= 0 {
			left = slices.Delete(left, i, i+1)
		} else {
			faults = append(faults, fault{want.Cell, want.Line, "missing " + want.String()})
		}
	}
	for _, f := range left {
		faults = append(faults, fault{f.Cell, f.Line, fmt.Sprintf("unexpected %s %s: %s", f.Level, f.Rule, f.Message)})
	}
	slices.SortStableFunc(faults, func(a, b fault) int { return cmp.Or(a.cell-b.cell, a.line-b.line) })
	var texts []string
	for _, f := range faults {
		place := path
		if f.cell > 0 {
			place += ":cell " + strconv.Itoa(f.cell)
		}
		texts = append(texts, fmt.Sprintf("%s:%d: %s", place, f.line+c.Offset, f.text))
	}
	return texts
}

func (w Want) demands() int {
	n := 0
	if w.Message != nil {
		n += 2
	}
	if w.Level != "" {
		n++
	}
	return n
}

func (w Want) matches(f Finding) bool {
	return w.Cell == f.Cell && w.Line == f.Line && w.Rule == f.Rule &&
		(w.Level == "" || w.Level == f.Level) && (w.Message == nil || w.Message.MatchString(f.Message))
}

func (w Want) String() string {
	text := strings.TrimSpace(w.Level + " " + w.Rule)
	if w.Message != nil {
		text += ` "` + w.Message.String() + `"`
	}
	return text
}
