//go:build linux && (amd64 || arm64)

package runner

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/gate/gate/runner/internal/python"
)

// FindPython describes the interpreter that name stands for: a path, a command on PATH or, when empty, the
// active virtual environment's interpreter or else python3. The interpreter is asked inside a sandbox, and
// the answer is cached where no run can write.
func FindPython(ctx context.Context, name string, isolation Isolation) (*Interpreter, error) {
	var askErr error
	installation, answer, err := python.Find(name, func(question python.Question) (answer *python.Answer, err error) {
		answer, askErr = ask(ctx, question, isolation)
		return answer, askErr
	})
	if askErr != nil {
		return nil, askErr
	} else if err != nil {
		return nil, &Refusal{Advice: Advice{Cause: err.Error(), Flag: "--python"}}
	}
	interpreter := newInterpreter(*installation)
	interpreter.Version, interpreter.Path, interpreter.CacheDir = answer.Version, answer.Path, python.TrustedCacheDir()
	interpreter.Prefix, interpreter.BasePrefix = answer.Prefix, answer.BasePrefix
	return interpreter, nil
}

func newInterpreter(i python.Installation) *Interpreter {
	return &Interpreter{Executable: i.Executable, Extends: i.Extends, roots: i.Roots, executables: i.Executables, environment: i.Environment}
}

// consult runs a question, and gives what it wrote to its channel.
func consult(ctx context.Context, question python.Question, isolation Isolation) ([]byte, *Result, error) {
	p, err := Start(ctx, Spec{
		Python: newInterpreter(question.Installation), Args: question.Args, Subprocess: question.Subprocess, dir: question.Dir,
		Channels: 1, Limits: Limits{Timeout: time.Minute}, Isolation: isolation,
	})
	if err != nil {
		return nil, nil, err
	}
	defer p.Close()
	if err := p.Begin(Step{}); err != nil {
		return nil, nil, err
	}
	text, _ := io.ReadAll(io.LimitReader(p.Channel(0), 16<<20))
	result, err := p.Wait()
	return text, result, cmp.Or(ctx.Err(), err)
}

func ask(ctx context.Context, question python.Question, isolation Isolation) (*python.Answer, error) {
	text, result, err := consult(ctx, question, isolation)
	if err != nil {
		return nil, err
	}
	var answer python.Answer
	if json.Unmarshal(text, &answer) != nil || answer.Version == "" {
		return nil, fmt.Errorf("%s does not work as a Python interpreter inside the sandbox (%s, exit code %d): %q",
			question.Executable, result.Status, result.ExitCode, bytes.TrimSpace(result.Stderr[:min(len(result.Stderr), 500)]))
	}
	return &answer, nil
}
