package gate

// ResultVersion is the version of the JSON form of [Result].
const ResultVersion = 1

// Verdict is the outcome of judging code. The zero value is not [Allow].
type Verdict string

// The verdicts, from the mildest.
const (
	Allow Verdict = "allow"
	Warn  Verdict = "warn"
	Deny  Verdict = "deny"
)

// Level is the weight of a finding.
type Level string

// The levels. LevelOff silences a rule in [Options.Levels]; no finding has it.
const (
	LevelOff  Level = "off"
	LevelWarn Level = "warn"
	LevelDeny Level = "deny"
)

// Result is what a check or a run reports. Its lists are never nil.
type Result struct {
	Version int     `json:"version"`
	Verdict Verdict `json:"verdict"`
	Files   []File  `json:"files"`
	// Run is set when the code ran.
	Run *Run `json:"run,omitempty"`
	// Feedback is a short text for the model that wrote the code.
	Feedback string `json:"feedback,omitempty"`
}

// NewResult gathers files into one result, whose verdict is the worst of theirs.
func NewResult(files []File) *Result {
	result := &Result{Version: ResultVersion, Verdict: Allow, Files: files}
	if files == nil {
		result.Files = []File{}
	}
	for _, file := range files {
		switch {
		case file.Verdict == Allow:
		case file.Verdict != Warn:
			result.Verdict = Deny
		case result.Verdict == Allow:
			result.Verdict = Warn
		}
	}
	return result
}

// File is the judgement of one file.
type File struct {
	Path    string  `json:"path"`
	Verdict Verdict `json:"verdict"`
	// Findings is ordered by place, then by rule.
	Findings []Finding `json:"findings"`
	// Waived counts the findings that waivers removed.
	Waived int `json:"waived,omitempty"`
	// StaleWaivers counts the waivers that removed nothing.
	StaleWaivers int `json:"stale_waivers,omitempty"`
}

// NewFile returns the file with the verdict that findings give it.
func NewFile(path string, findings []Finding) File {
	file := File{Path: path, Verdict: Allow, Findings: findings}
	if findings == nil {
		file.Findings = []Finding{}
	}
	for _, finding := range findings {
		if finding.Level != LevelWarn {
			file.Verdict = Deny
			break
		}
		file.Verdict = Warn
	}
	return file
}

// Finding is one thing that a rule objects to. Lines and columns count from 1, columns in
// characters, and the end is exclusive.
type Finding struct {
	Rule      string `json:"rule"`
	Level     Level  `json:"level"`
	Message   string `json:"message"`
	Help      string `json:"help"`
	Line      int    `json:"line"`
	Column    int    `json:"column"`
	EndLine   int    `json:"end_line"`
	EndColumn int    `json:"end_column"`
	// Cell is the notebook cell, from 1, that the lines count within. It is 0 elsewhere.
	Cell int `json:"cell,omitempty"`
	// Fixed says that the code could not be judged, so that no flag, waiver or baseline may
	// lower this finding.
	Fixed bool `json:"-"`
	// SourceLine is the text of Line without its line end. It is the checked code's own text:
	// escape it before display.
	SourceLine string `json:"-"`
	// Fingerprint is a digest of the rule and the code that it points at. It does not depend on
	// the path, the place or the indentation, so equal code twice in a file gives it twice.
	Fingerprint string `json:"-"`
}
