package gate

import (
	"context"
	"encoding/json"
	"fmt"
	"syscall"
	"time"

	"github.com/gate/gate/gate/internal/driver"
)

const (
	usageInterval = 200 * time.Millisecond
	// locateLead is how long before the timeout the code is asked which line it is on.
	locateLead = 60 * time.Millisecond

	maxReportedText = 4 << 10
	maxReportedRepr = 512 << 10
	maxFigures      = 100
	maxNotes        = 20
)

// driverReport is what the driver has said about the code. The code can alter any of it.
type driverReport struct {
	pastPrelude bool
	failure     string
	value       json.RawMessage
	valueRepr   string
	exception   *Exception
	figures     []ProducedFile
	figureBytes int64
	notes       []string
}

// watch serves the driver and the caller until the sandbox ends, or until the driver says that a
// step is done, in which case it returns that message unanswered. It calls cancel if ctx ends.
func (t *task) watch(ctx context.Context, box *sandbox, cancel func()) *driver.Message {
	defer context.AfterFunc(ctx, cancel)()
	var measure <-chan time.Time
	if t.request.OnUsage != nil {
		measure = time.Tick(usageInterval)
	}
	nearTimeout := time.After(max(t.limits.Timeout-locateLead, t.limits.Timeout/2))
	signals := t.request.Signals
	for {
		select {
		case <-box.process.Done():
			t.passWarnings()
			return nil
		case message := <-box.link.Messages():
			if message.Kind == driver.Done && t.job.Step {
				t.passWarnings()
				return message
			}
			t.answer(ctx, message)
		case <-measure:
			t.request.OnUsage(box.process.Usage())
		case <-nearTimeout:
			t.locate(box)
		case warning := <-t.warnings:
			t.locate(box)
			t.passWarning(warning)
		case signal, open := <-signals:
			if number, ok := signal.(syscall.Signal); ok {
				box.process.Signal(number)
			} else if !open {
				signals = nil
			}
		}
	}
}

// locate asks which line is running, since a limit's kill leaves no traceback.
func (t *task) locate(box *sandbox) {
	if t.job.Report {
		box.process.Signal(driver.Locate)
	}
}

func (t *task) passWarning(warning string) {
	if t.request.OnWarning != nil {
		t.request.OnWarning(warning)
	}
}

func (t *task) passWarnings() {
	for len(t.warnings) > 0 {
		t.passWarning(<-t.warnings)
	}
}

func (t *task) answer(ctx context.Context, message *driver.Message) {
	switch message.Kind {
	case driver.Import:
		t.answerImport(ctx, message)
	case driver.NeedJob:
		message.AnswerJob(t.job)
	default:
		t.record(message)
		message.Acknowledge()
	}
}

func (t *task) record(message *driver.Message) {
	report := &t.report
	switch message.Kind {
	case driver.Ready:
		report.pastPrelude = true
	case driver.Failed:
		if t.job.Prelude != "" && !report.pastPrelude { // later it could only be the code's pretence
			report.failure = message.Text(0, maxReportedText)
		}
	case driver.Value:
		report.valueRepr, report.value = message.Text(0, maxReportedRepr), message.Bytes(1)
		if len(report.value) > t.job.MaxResult || !isPortableJSON(report.value) {
			report.value, _ = json.Marshal(report.valueRepr) // a string always can be
		}
	case driver.Exception:
		report.exception = &Exception{
			Type: message.Text(0, maxReportedText), Message: message.Text(1, maxReportedText), Line: message.Number(2),
		}
	case driver.Figure:
		report.addFigure(int64(message.Number(0)), message.Bytes(1), t.limits.Output)
	case driver.Changed:
		report.note(t.displayPath(message.Text(0, maxReportedText)) +
			" changed after it was judged, and was imported as it was then")
	case driver.Note:
		report.note(message.Text(0, maxReportedText))
	}
}

func (r *driverReport) addFigure(size int64, png []byte, budget int64) {
	if len(r.figures) == maxFigures {
		r.note(fmt.Sprintf("only the first %d figures were kept", maxFigures))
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

func (r *driverReport) note(text string) {
	if len(r.notes) < maxNotes && (len(r.notes) == 0 || r.notes[len(r.notes)-1] != text) {
		r.notes = append(r.notes, text)
	}
}
