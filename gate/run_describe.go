package gate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"os"
	"path"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/gate/gate/runner"
)

const (
	exitLimit  = 124
	exitFailed = 125
	// maxValueDepth is well inside what common JSON readers take, Python's among them.
	maxValueDepth = 100
)

// describe joins what the sandbox measured with what the driver reported. A failed commit is part
// of the description, since an error in its place would lose the output.
func (t *task) describe(box *sandbox, outcome *runner.Result, failedCommit error) (*Run, error) {
	if t.report.failure != "" {
		return nil, errors.New(t.report.failure)
	}
	run := &Run{
		Status: outcome.Status, ExitCode: outcome.ExitCode, Signal: outcome.Signal,
		Stdout: string(outcome.Stdout), Stderr: string(outcome.Stderr), Truncated: outcome.Truncated,
		Value: t.report.value, ValueRepr: t.report.valueRepr, Exception: t.report.exception,
		Files: []ProducedFile{}, Usage: outcome.Usage, Enforcement: outcome.Enforcement,
		Changes: outcome.Changes, Diff: outcome.Diff, Caveats: outcome.Caveats, Warnings: outcome.Warnings,
		Notes: append(append([]string{}, outcome.Notes...), t.report.notes...),
	}
	line := box.link.TakeLine()
	if outcome.Limit != "" {
		if run.Exception != nil && run.Exception.Line != 0 {
			line = run.Exception.Line
		}
		run.ExitCode = exitLimit
		run.Limit = &LimitHit{
			Name: string(outcome.Limit), Flag: outcome.Limit.Flag(), Value: t.limits.Text(outcome.Limit), Line: line,
		}
	} else if outcome.Status == StatusDisk { // MayCommit refused
		run.ExitCode = exitLimit
	}
	if failedCommit != nil {
		run.ExitCode = exitFailed
		run.Error = fmt.Sprintf("the code ended with exit code %d, but not all of its writes were kept: %v", outcome.ExitCode, failedCommit)
	}
	if t.job.Report {
		run.Files = t.producedFiles(outcome.Changes)
	}
	return run, nil
}

func (t *task) producedFiles(changes []Change) []ProducedFile {
	files := []ProducedFile{}
	for _, change := range changes {
		if change.Kind != runner.Deleted && !strings.HasSuffix(change.Path, "/") {
			files = append(files, ProducedFile{Path: change.Path, MediaType: mediaType(change.Path), Size: change.Size})
		}
	}
	if len(files) > 0 && !t.gate.options.Run.DryRun {
		readContents(t.workspace, files, t.limits.Output-t.report.figureBytes)
	}
	return append(files, t.report.figures...)
}

// readContents fills in the files that fit in budget.
func readContents(workspace string, files []ProducedFile, budget int64) {
	root, err := os.OpenRoot(workspace)
	if err != nil {
		return
	}
	defer root.Close()
	for i, file := range files {
		if file.Size > 0 && file.Size <= budget {
			files[i].Data = readRegular(root, file.Path, file.Size)
			budget -= file.Size
		}
	}
}

// readRegular returns nil unless name is a regular file of that size. The code may have left a
// link or a pipe there.
func readRegular(root *os.Root, name string, size int64) []byte {
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() != size {
		return nil
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(file, data); err != nil {
		return nil
	}
	return data
}

func mediaType(name string) string {
	if known, _, _ := strings.Cut(mime.TypeByExtension(path.Ext(name)), ";"); known != "" {
		return known
	}
	return "application/octet-stream"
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
