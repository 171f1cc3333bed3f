package session

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gate/gate/gate/internal/driver"
)

const (
	maxReportedText = 4 << 10
	maxReportedRepr = 512 << 10
	maxFigures      = 100
	maxRemarks      = 20
	// maxValueDepth is well inside what common JSON readers take, Python's among them.
	maxValueDepth = 100
)

// displayForms are the endings of what the code can show.
var displayForms = []string{"png", "jpeg", "svg", "html"}

// Report is what the driver has said about the code. The code can alter any of it.
type Report struct {
	Value     Value
	ValueRepr string
	ToolUses  []ToolUse
	Exception *Exception
	// Line is the line of the code that was last seen running, or 0.
	Line int

	remarks     []string
	figures     []ProducedFile
	figureBytes int64
}

// Exception is the program's own account of the exception that ended it.
type Exception struct {
	Type    string `json:"type"`
	Message string `json:"message"`
	// Line is the line of the submitted code that was running, or 0 if none was.
	Line int `json:"line"`
}

func (r *Report) record(message *driver.Message, step *Step) {
	switch message.Kind {
	case driver.Value:
		r.ValueRepr, r.Value = message.Text(0, maxReportedRepr), Value{message.Bytes(1), message.Bytes(2)}
		if len(r.Value.Plain)+len(r.Value.Types) > step.Job.MaxResult || !isPortableJSON(r.Value.Plain) || !isPortableTypes(r.Value.Types) {
			r.Value.Plain, _ = json.Marshal(r.ValueRepr) // a string always can be
			r.Value.Types = json.RawMessage(`{"type":"repr"}`)
		}
	case driver.Exception:
		r.Exception = &Exception{Type: message.Text(0, maxReportedText), Message: message.Text(1, maxReportedRepr), Line: message.Number(2)}
	case driver.Display:
		if form := message.Text(0, maxReportedText); slices.Contains(displayForms, form) {
			r.addFigure(form, int64(message.Number(1)), message.Bytes(2), step.Limits.Output)
		}
	case driver.Changed:
		path := strings.TrimPrefix(message.Text(0, maxReportedText), asFolder(step.Job.Trust.Workspace))
		r.remark(path + " changed after it was judged, and was imported as it was then")
	case driver.Note:
		r.remark(message.Text(0, maxReportedText))
	}
}

func (r *Report) addFigure(form string, size int64, data []byte, budget int64) {
	if len(r.figures) == maxFigures {
		r.remark(fmt.Sprintf("only the first %d figures were kept", maxFigures))
		return
	}
	name := fmt.Sprintf("figure-%d.%s", len(r.figures)+1, form)
	figure := ProducedFile{Path: name, MediaType: mediaType(name), Size: size, Figure: true}
	if r.figureBytes+int64(len(data)) <= budget {
		figure.Data = data
		r.figureBytes += int64(len(data))
	}
	r.figures = append(r.figures, figure)
}

func (r *Report) remark(text string) {
	if len(r.remarks) < maxRemarks && (len(r.remarks) == 0 || r.remarks[len(r.remarks)-1] != text) {
		r.remarks = append(r.remarks, text)
	}
}

// isPortableJSON says whether data can be put into a result without making that unreadable.
func isPortableJSON(data []byte) bool { return isShallowJSON(data, maxValueDepth) }

// isPortableTypes allows for the levels that types add to those of their value.
func isPortableTypes(data []byte) bool {
	return len(data) == 0 || data[0] == '{' && isShallowJSON(data, 3*maxValueDepth)
}

func isShallowJSON(data []byte, maxDepth int) bool {
	if !utf8.Valid(data) || !json.Valid(data) {
		return false
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	for depth := 0; depth <= maxDepth; {
		switch token, err := decoder.Token(); {
		case err != nil: // also a number beyond a float's range
			return errors.Is(err, io.EOF)
		case token == json.Delim('[') || token == json.Delim('{'):
			depth++
		case token == json.Delim(']') || token == json.Delim('}'):
			depth--
		}
	}
	return false
}
