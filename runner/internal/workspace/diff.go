//go:build linux && (amd64 || arm64)

package workspace

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/gate/gate/runner/unidiff"
)

const (
	// maxDiffedFile is the size above which a file is only named.
	maxDiffedFile = 512 << 10
	// diffTime bounds the work on all files together.
	diffTime = 10 * time.Second
)

func (p *Plan) diff(operations []operation, limit int64) string {
	slices.SortStableFunc(operations, func(a, b operation) int { return strings.Compare(a.name, b.name) })
	var out strings.Builder
	deadline := time.Now().Add(diffTime)
	for _, op := range operations {
		if change, visible := op.change(); !visible || strings.HasSuffix(change.Path, "/") {
			continue
		}
		if int64(out.Len()) > limit || time.Now().After(deadline) {
			out.WriteString("[gate: the diff is too large and is cut here]\n")
			break
		}
		p.diffFile(&out, op)
	}
	return out.String()
}

func (p *Plan) diffFile(out *strings.Builder, op operation) {
	from, to := "a/"+op.name, "b/"+op.name
	fmt.Fprintf(out, "diff --git %s %s\n", label(from), label(to))
	switch {
	case op.before == nil:
		from = "/dev/null"
		fmt.Fprintf(out, "new file mode %s\n", gitMode(op.after))
	case op.after == nil:
		to = "/dev/null"
		fmt.Fprintf(out, "deleted file mode %s\n", gitMode(op.before))
	case gitMode(op.before) != gitMode(op.after):
		fmt.Fprintf(out, "old mode %s\nnew mode %s\n", gitMode(op.before), gitMode(op.after))
	}
	old, oldIsText := text(p.host, op.name, op.before)
	current, isText := text(p.upper, op.name, op.after)
	switch {
	case op.sameContent:
	case !oldIsText || !isText:
		fmt.Fprintf(out, "Binary or large files %s and %s differ\n", label(from), label(to))
	default:
		out.WriteString(unidiff.Diff(from, to, old, current))
	}
}

// label is a name in a header line that takes no tab after it.
func label(name string) string { return strings.TrimSuffix(unidiff.Quote(name), "\t") }

func gitMode(info fs.FileInfo) string {
	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		return "120000"
	case info.Mode()&0o100 != 0:
		return "100755"
	}
	return "100644"
}

func text(root *os.Root, name string, info fs.FileInfo) (string, bool) {
	if info == nil {
		return "", true
	}
	file, err := content(root, name, info)
	if err != nil {
		return "", false
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxDiffedFile+1))
	return string(data), err == nil && len(data) <= maxDiffedFile && utf8.Valid(data) && !slices.Contains(data, 0)
}
