package gate

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/gate/gate/analyzer"
	"github.com/gate/gate/gate/internal/driver"
)

// Judging is the supervisor's work, outside the sandbox's limits, so one run gets only so much of it.
const (
	maxLateImports     = 2000
	maxLateImportBytes = 64 << 20
)

// lateImports holds the modules that were judged while the code ran, because it wrote them or
// reached them in a way that the analysis did not follow.
type lateImports struct {
	answers map[lateImport]lateAnswer
	bytes   int
	files   []File
}

type lateImport struct {
	path   string
	digest [sha256.Size]byte
}

// lateAnswer is the text to execute, unless there is a refusal.
type lateAnswer struct{ text, refusal string }

func (t *task) answerImport(ctx context.Context, message *driver.Message) {
	name, path, code := message.Text(0, maxReportedText), message.Text(1, maxReportedText), message.Bytes(2)
	key := lateImport{path, sha256.Sum256(code)}
	answer, known := t.imports.answers[key] // each worker of a pool asks again
	if !known {
		if t.imports.bytes += len(code); len(t.imports.answers) == maxLateImports || t.imports.bytes > maxLateImportBytes {
			message.Refuse("gate judges no more modules for this run: it has imported too many that were not judged beforehand")
			return
		}
		answer = t.judgeImport(ctx, name, path, code)
		if t.imports.answers == nil {
			t.imports.answers = map[lateImport]lateAnswer{}
		}
		t.imports.answers[key] = answer
	}
	if answer.refusal != "" {
		message.Refuse(answer.refusal)
	} else {
		message.Approve(answer.text)
	}
}

func (t *task) judgeImport(ctx context.Context, name, path string, code []byte) lateAnswer {
	label := t.displayPath(path)
	if formatOf(path) != analyzer.Python { // it would be judged as one format and run as another
		return lateAnswer{refusal: fmt.Sprintf("gate does not import %s, which is not named as Python source", label)}
	}
	ctx, cancel := context.WithTimeout(ctx, t.limits.Timeout)
	defer cancel()
	source := Source{Path: path, Code: code, Workspace: t.workspace}
	judged, err := t.gate.judge(ctx, source, setting{limits: t.limits, module: name})
	if err == nil {
		judged.result.Files[0].Path = label
		err = t.auditDecision(actionImport, string(code), judged)
	}
	if err != nil {
		return lateAnswer{refusal: fmt.Sprintf("gate could not judge %s: %v", label, err)}
	}
	t.imports.files = append(t.imports.files, judged.result.Files[0])
	if t.request.OnVerdict != nil {
		t.request.OnVerdict(judged.result)
	}
	if !t.gate.approves(judged) {
		return lateAnswer{refusal: "gate denied " + label + ":\n" + listFindings(judged.result.Files, LevelDeny)}
	}
	return lateAnswer{text: judged.text}
}

// displayPath shortens a path inside the workspace.
func (t *task) displayPath(path string) string {
	return strings.TrimPrefix(path, asFolder(t.workspace))
}
