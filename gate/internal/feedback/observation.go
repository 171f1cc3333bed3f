package feedback

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gate/gate/gate/internal/session"
	"github.com/gate/gate/runner"
)

// The bytes that each part of an observation may take, which make 16,000 with the headings.
const (
	maxFeedback = 3600
	maxOutput   = 8000
	maxValue    = 3000
	maxFiles    = 1200
	// maxLine holds only in a text that is too long as a whole, so that one line does not crowd out the others.
	maxLine = 1500
)

// Observation is all that a model needs to know of its code: the feedback, and then what [Produced] gives.
func Observation(feedback, produced string) string {
	return strings.TrimSpace(clip(maxFeedback, session.Printed{Data: []byte(feedback)}) + "\n\n" + produced)
}

// Produced shows a run's output, value and files.
func Produced(o *session.Outcome) string {
	var parts []string
	for _, part := range [][2]string{
		{"Output", clip(maxOutput, o.Transcript...)},
		{"Value", clip(maxValue, session.Printed{Data: []byte(o.ValueRepr)})},
		{"Files", listFiles(o)},
	} {
		if part[1] != "" {
			parts = append(parts, part[0]+":\n"+part[1])
		}
	}
	return strings.Join(parts, "\n\n")
}

// listFiles puts what was shown first, since a long list is cut.
func listFiles(o *session.Outcome) string {
	var lines []string
	for _, file := range o.Files {
		if file.Figure {
			lines = append(lines, fmt.Sprintf("- shown: %s (%s, not in the workspace)", file.Path, runner.FormatSize(file.Size)))
		}
	}
	for _, change := range o.Changes {
		line := fmt.Sprintf("- %s: %q", change.Kind, change.Path)
		if change.Kind != runner.Deleted {
			line += " (" + runner.FormatSize(change.Size) + ")"
		}
		lines = append(lines, line)
	}
	room := maxFiles
	fitting := slices.IndexFunc(lines, func(line string) bool {
		room -= len(line) + 1
		return room < 0
	})
	if fitting >= 0 {
		lines = append(lines[:fitting], fmt.Sprintf("- and %d more", len(lines)-fitting))
	}
	return strings.Join(lines, "\n")
}

// clip makes output plain, and keeps both its ends: more of the last, where a traceback is.
func clip(size int, output ...session.Printed) string {
	text, omitted := plainText(output...)
	if len(text) <= size {
		return text
	}
	if lines := strings.Split(text, "\n"); len(lines) > 1 {
		for i, line := range lines {
			lines[i] = cutMiddle(line, maxLine, " ", 0)
		}
		text = strings.Join(lines, "\n")
	}
	return cutMiddle(text, size, "\n", omitted)
}

func cutMiddle(text string, size int, joint string, omitted int) string {
	const markSize = 50
	if len(text) <= size {
		return text
	}
	kept := size - markSize
	head, tail := text[:kept*2/5], text[len(text)-kept*3/5:]
	if end := strings.LastIndexByte(head, '\n'); end > 0 {
		head = head[:end]
	}
	if _, rest, _ := strings.Cut(tail, "\n"); rest != "" {
		tail = rest
	}
	head, tail = strings.ToValidUTF8(head, ""), strings.ToValidUTF8(tail, "")
	omitted += utf8.RuneCountInString(text) - utf8.RuneCountInString(head) - utf8.RuneCountInString(tail)
	return fmt.Sprintf("%s%s[gate: %d characters left out]%s%s", head, joint, omitted, joint, tail)
}
