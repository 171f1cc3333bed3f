package session

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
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

// Report is what the driver has said about the code. The code can alter any of it.
type Report struct {
	Value     json.RawMessage
	ValueRepr string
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
		r.ValueRepr, r.Value = message.Text(0, maxReportedRepr), message.Bytes(1)
		if len(r.Value) > step.Job.MaxResult || !isPortableJSON(r.Value) {
			r.Value, _ = json.Marshal(r.ValueRepr) // a string always can be
		}
	case driver.Exception:
		r.Exception = &Exception{Type: message.Text(0, maxReportedText), Message: message.Text(1, maxReportedText), Line: message.Number(2)}
	case driver.Figure:
		r.addFigure(int64(message.Number(0)), message.Bytes(1), step.Limits.Output)
	case driver.Changed:
		path := strings.TrimPrefix(message.Text(0, maxReportedText), asFolder(step.Job.Trust.Workspace))
		r.remark(path + " changed after it was judged, and was imported as it was then")
	case driver.Note:
		r.remark(message.Text(0, maxReportedText))
	}
}

func (r *Report) addFigure(size int64, png []byte, budget int64) {
	if len(r.figures) == maxFigures {
		r.remark(fmt.Sprintf("only the first %d figures were kept", maxFigures))
		return
	}
	name := fmt.Sprintf("figure-%d.png", len(r.figures)+1)
	figure := ProducedFile{Path: name, MediaType: "image/png", Size: size, Figure: true}
	if r.figureBytes+int64(len(png)) <= budget {
		figure.Data = png
		r.figureBytes += int64(len(png))
	}
	r.figures = append(r.figures, figure)
}

func (r *Report) remark(text string) {
	if len(r.remarks) < maxRemarks && (len(r.remarks) == 0 || r.remarks[len(r.remarks)-1] != text) {
		r.remarks = append(r.remarks, text)
	}
}

// isPortableJSON says whether data can be put into a result without making that unreadable.
func isPortableJSON(data []byte) bool {
	if !utf8.Valid(data) || !json.Valid(data) {
		return false
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	for depth := 0; depth <= maxValueDepth; {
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
