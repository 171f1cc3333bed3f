package session

import (
	"context"
	"crypto/sha256"

	"github.com/gate/gate/gate/internal/driver"
)

// Judging is the supervisor's work, outside the sandbox's limits, so one step gets only so much of it.
const (
	maxLateImports     = 2000
	maxLateImportBytes = 64 << 20
)

// lateImports holds the modules that were judged while the code ran, because it wrote them or
// reached them in a way that the analysis did not follow.
type lateImports struct {
	answers map[lateImport]lateAnswer
	bytes   int
}

type lateImport struct {
	path   string
	digest [sha256.Size]byte
}

// lateAnswer is the text to execute, unless there is a refusal.
type lateAnswer struct {
	text    string
	refusal error
}

func (l *lateImports) answer(ctx context.Context, message *driver.Message, judge func(context.Context, string, string, []byte) (string, error)) {
	name, path, code := message.Text(0, maxReportedText), message.Text(1, maxReportedText), message.Bytes(2)
	key := lateImport{path, sha256.Sum256(code)}
	answer, known := l.answers[key] // each worker of a pool asks again
	if !known {
		if l.bytes += len(code); len(l.answers) == maxLateImports || l.bytes > maxLateImportBytes {
			message.Refuse("gate judges no more modules for this run: it has imported too many that were not judged beforehand")
			return
		}
		answer.text, answer.refusal = judge(ctx, name, path, code)
		if l.answers == nil {
			l.answers = map[lateImport]lateAnswer{}
		}
		l.answers[key] = answer
	}
	if answer.refusal != nil {
		message.Refuse(answer.refusal.Error())
	} else {
		message.Approve(answer.text)
	}
}
