package gate

import (
	"github.com/gate/gate/gate/internal/feedback"
	"github.com/gate/gate/gate/internal/judge"
)

// ResultVersion is the version of the JSON form of [Result].
const ResultVersion = 1

// Result is what a check or a run reports. Its lists are never nil.
type Result struct {
	Version int     `json:"version"`
	Verdict Verdict `json:"verdict"`
	Files   []File  `json:"files"`
	// Run is set when the code ran.
	Run *Run `json:"run,omitempty"`
	// Feedback is a short text for the model that wrote the code.
	Feedback string `json:"feedback,omitempty"`
	// Observation is the one text to hand to that model: the feedback, and then the output, the value and the files.
	// It is plain UTF-8 of at most 16,000 bytes.
	Observation string `json:"observation,omitempty"`
}

// Tell adds a line to the feedback, and so to the observation.
func (r *Result) Tell(line string) {
	if r.Feedback != "" {
		r.Feedback += "\n"
	}
	r.Feedback += line
	r.Observation = feedback.Observation(r.Feedback, r.Run.Produced())
}

// NewResult gathers files into one result, whose verdict is the worst of theirs.
func NewResult(files []File) *Result {
	if files == nil {
		files = []File{}
	}
	return &Result{Version: ResultVersion, Verdict: judge.Worst(files), Files: files}
}
