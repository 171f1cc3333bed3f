package gate

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"os/user"
	"strconv"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// AuditVersion is the version of the audit log's lines.
const AuditVersion = 1

const maxAuditFindings = 100

// maxAuditLine has room for the largest source, with every byte escaped.
const maxAuditLine = 256 << 20

// The events that a [Gate] logs by itself. Callers of [Gate.Audit] may add their own.
const (
	AuditDecision = "decision"
	AuditResult   = "result"
)

// AuditRecord is one line of the audit log.
type AuditRecord struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	Event   string    `json:"event"`
	// Action is "run", "step" for a REPL, "import" for a module judged while a program ran,
	// or a caller's own, such as "check".
	Action string `json:"action,omitempty"`
	// ID is the same in all the lines of one request.
	ID           string         `json:"id,omitempty"`
	User         string         `json:"user"`
	Path         string         `json:"path,omitempty"`
	CodeDigest   string         `json:"code_digest,omitempty"`
	PolicyDigest string         `json:"policy_digest"`
	Verdict      Verdict        `json:"verdict,omitempty"`
	Findings     []AuditFinding `json:"findings"`
	// FindingsOmitted counts those left out: after the first hundred, only each rule's first is kept.
	FindingsOmitted int `json:"findings_omitted,omitempty"`
	// Modules maps the path of each local module judged with the code to its digest.
	Modules  map[string]string `json:"modules,omitempty"`
	Status   Status            `json:"status,omitempty"`
	ExitCode *int              `json:"exit_code,omitempty"`
	Usage    *Usage            `json:"usage,omitempty"`
	// Error says why the request was refused or failed.
	Error string `json:"error,omitempty"`
	// Detail holds whatever else a caller of [Gate.Audit] wants on record.
	Detail map[string]string `json:"detail,omitempty"`
	// Code is kept only under [RunOptions.AuditCode].
	Code string `json:"code,omitempty"`
}

// AuditFinding is a finding with the file that it is in.
type AuditFinding struct {
	Path string `json:"path"`
	Finding
}

// NewAuditDecision returns the record of judging code.
func NewAuditDecision(action, code string, result *Result) AuditRecord {
	record := AuditRecord{Event: AuditDecision, Action: action, Code: code, CodeDigest: codeDigest(code), Verdict: result.Verdict}
	listed := map[string]bool{}
	for i, file := range result.Files {
		if i == 0 {
			record.Path = file.Path
		}
		for _, finding := range file.Findings {
			if len(record.Findings) >= maxAuditFindings && listed[finding.Rule] {
				record.FindingsOmitted++
				continue
			}
			listed[finding.Rule] = true
			record.Findings = append(record.Findings, AuditFinding{file.Path, finding})
		}
	}
	return record
}

func codeDigest(code string) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(code)))
}

func (t *task) auditDecision(action, code string, judged *judgement) error {
	if t.gate.options.Run.Audit == "" {
		return nil
	}
	record := t.auditRecord(action, code, judged.result)
	record.Modules = map[string]string{}
	for _, module := range judged.modules {
		record.Modules[t.displayPath(module.path)] = codeDigest(module.text)
	}
	return t.gate.Audit(record)
}

// auditResult records how approved code ended, or else the failure that kept it from running.
func (t *task) auditResult(run *Run, failure error) error {
	if t.gate.options.Run.Audit == "" {
		return nil
	}
	record := t.auditRecord(t.action, t.request.Code, t.result(nil))
	record.Event, record.Code = AuditResult, ""
	if failure != nil {
		record.Error = failure.Error()
	} else {
		record.Status, record.ExitCode, record.Usage, record.Error = run.Status, &run.ExitCode, &run.Usage, run.Error
	}
	return t.gate.Audit(record)
}

func (t *task) auditRecord(action, code string, result *Result) AuditRecord {
	record := NewAuditDecision(action, code, result)
	record.ID, record.User = t.request.ID, t.request.User
	return record
}

// Audit appends record to the audit log, if there is one. It fills in Version, Time and
// PolicyDigest, and User if that is empty.
func (g *Gate) Audit(record AuditRecord) error {
	if g.options.Run.Audit == "" {
		return nil
	}
	record.Version, record.PolicyDigest = AuditVersion, g.policyDigest()
	if record.User == "" {
		record.User = accountName()
	}
	if record.Findings == nil {
		record.Findings = []AuditFinding{}
	}
	if !g.options.Run.AuditCode {
		record.Code = ""
	}
	g.run.auditMutex.Lock()
	defer g.run.auditMutex.Unlock()
	record.Time = time.Now().UTC()
	line, err := json.Marshal(record)
	if err == nil {
		err = appendLine(g.options.Run.Audit, line)
	}
	if err != nil {
		return fmt.Errorf("cannot write the audit log: %w", err)
	}
	return nil
}

var accountName = sync.OnceValue(func() string {
	if account, err := user.Current(); err == nil {
		return account.Username
	}
	return strconv.Itoa(os.Getuid())
})

// appendLine adds a line in one write, which the kernel does not interleave with another's. The
// file is opened each time, so that it can be rotated by renaming.
func appendLine(path string, line []byte) error {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	// The lock only keeps another writer's unfinished line from looking torn. Any reader can hold
	// it, so it is not waited for without end.
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	lock := flock.New(path)
	_, _ = lock.TryLockContext(ctx, time.Millisecond)
	defer lock.Close()
	if endsInTornLine(file) {
		line = append([]byte{'\n'}, line...)
	}
	_, err = file.Write(append(line, '\n'))
	return errors.Join(err, file.Close())
}

func endsInTornLine(file *os.File) bool {
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return false
	}
	var last [1]byte
	_, err = file.ReadAt(last[:], info.Size()-1)
	return err == nil && last[0] != '\n'
}

// ReadAudit yields the records of a log in order. It passes over lines that a crash cut short,
// and stops at any other error, such as a line of a newer version.
func ReadAudit(log io.Reader) iter.Seq2[AuditRecord, error] {
	return func(yield func(AuditRecord, error) bool) {
		lines := bufio.NewScanner(transform.NewReader(log, unicode.BOMOverride(transform.Nop)))
		lines.Buffer(nil, maxAuditLine)
		number := 1
		for ; lines.Scan(); number++ {
			record, err := parseAuditLine(lines.Bytes())
			if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
				continue
			}
			if err != nil {
				yield(AuditRecord{}, fmt.Errorf("line %d of the audit log: %w", number, err))
				return
			}
			if !yield(record, nil) {
				return
			}
		}
		if err := lines.Err(); err != nil {
			yield(AuditRecord{}, fmt.Errorf("line %d of the audit log: %w", number, err))
		}
	}
}

func parseAuditLine(line []byte) (record AuditRecord, err error) {
	// A power cut can leave zeros where the end of the file was.
	line = bytes.Trim(line, "\x00 \t\r")
	decoder := json.NewDecoder(bytes.NewReader(line))
	err = decoder.Decode(&record)
	switch {
	case record.Version > AuditVersion:
		return record, fmt.Errorf("it has version %d, and this gate reads up to version %d: use a newer gate", record.Version, AuditVersion)
	case err == nil && record.Version < 1:
		return record, errors.New("it has no version")
	case err == nil && decoder.InputOffset() < int64(len(line)):
		return record, errors.New("more follows its record; each record must end with a line feed")
	}
	return record, err
}
