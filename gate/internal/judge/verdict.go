package judge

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

// Worst returns the gravest verdict of the files.
func Worst(files []File) Verdict {
	worst := Allow
	for _, file := range files {
		if file.Verdict == Warn {
			worst = Warn
		} else if file.Verdict != Allow {
			return Deny
		}
	}
	return worst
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
	// Suppressed lists the findings that Waived counts.
	Suppressed []Finding `json:"-"`
}

// Waiver is a comment that accepts a finding.
type Waiver struct {
	Reason string
	// The comment is on one line, in the finding's cell.
	Line, Column, EndColumn int
	SourceLine              string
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
	// Runtime marks what was found while the code ran, and not in its text beforehand.
	Runtime bool `json:"runtime,omitempty"`
	// Remedy is the part of Help that the code's author can act on. It is all of Help unless the
	// operator could allow the code instead: by passing Grant, such as "--allow network", or by
	// raising the limit whose flag is Raise, such as "--memory".
	Remedy, Grant, Raise string `json:"-"`
	// Fixed says that the code could not be judged, so that no flag, waiver or baseline may
	// lower this finding.
	Fixed bool `json:"-"`
	// SourceLine is the text of Line without its line end. It is the checked code's own text:
	// escape it before display.
	SourceLine string `json:"-"`
	// Fingerprint is a digest of the rule and the code that it points at. It does not depend on
	// the path, the place or what a formatter changes, so equal code twice in a file gives it twice.
	Fingerprint string `json:"-"`
	// FingerprintV1 is the digest that version 1 of the baseline holds, which only white space leaves the same.
	FingerprintV1 string `json:"-"`
	// Waiver is set for a finding in File.Suppressed.
	Waiver *Waiver `json:"-"`
}
