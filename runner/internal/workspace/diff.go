//go:build linux && (amd64 || arm64)

package workspace

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

const (
	// maxDiffedFile is the size above which a file is only named.
	maxDiffedFile = 512 << 10
	contextLines  = 3
	// diffTime bounds the search for short diffs over all files. After it they are right, but longer.
	diffTime = 2 * time.Second
)

func (p *Plan) diff(operations []operation, limit int64) string {
	slices.SortStableFunc(operations, func(a, b operation) int { return strings.Compare(a.name, b.name) })
	var out strings.Builder
	deadline := time.Now().Add(diffTime)
	for _, op := range operations {
		if change, visible := op.change(); !visible || strings.HasSuffix(change.Path, "/") {
			continue
		}
		if int64(out.Len()) > limit {
			out.WriteString("[gate: the diff is cut here, at the output limit]\n")
			break
		}
		p.diffFile(&out, op, deadline)
	}
	return out.String()
}

func (p *Plan) diffFile(out *strings.Builder, op operation, deadline time.Time) {
	from, to := label("a/"+op.name), label("b/"+op.name)
	fmt.Fprintf(out, "diff --git %s %s\n", from, to)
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
		fmt.Fprintf(out, "Binary or large files %s and %s differ\n", from, to)
	case old != current:
		fmt.Fprintf(out, "--- %s\n+++ %s\n", from, to)
		writeHunks(out, diffLines(old, current, deadline))
	}
}

// label quotes a name that could otherwise pass for lines of the diff.
func label(name string) string {
	if quoted := strconv.Quote(name); quoted != `"`+name+`"` {
		return quoted
	}
	return name
}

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

// diffLines gives every line of both texts, each behind its mark: a space, a minus or a plus.
func diffLines(old, current string, deadline time.Time) (marked []string) {
	differ := diffmatchpatch.New()
	differ.DiffTimeout = max(time.Until(deadline), time.Nanosecond)
	a, b, lines := differ.DiffLinesToRunes(old, current)
	for _, run := range differ.DiffCharsToLines(differ.DiffMainRunes(a, b, false), lines) {
		mark := string("- +"[run.Type-diffmatchpatch.DiffDelete])
		for line := range strings.Lines(run.Text) {
			marked = append(marked, mark+line)
		}
	}
	return marked
}

func writeHunks(out *strings.Builder, marked []string) {
	shown := make([]bool, len(marked)+1)
	for i, line := range marked {
		for j := max(i-contextLines, 0); line[0] != ' ' && j <= min(i+contextLines, len(marked)-1); j++ {
			shown[j] = true
		}
	}
	var oldLine, newLine int // lines before the hunk
	for i := 0; i < len(marked); {
		if !shown[i] {
			i, oldLine, newLine = i+1, oldLine+1, newLine+1
			continue
		}
		hunk := marked[i : i+slices.Index(shown[i:], false)]
		oldCount, newCount := countWithout(hunk, '+'), countWithout(hunk, '-')
		fmt.Fprintf(out, "@@ -%d,%d +%d,%d @@\n", oldLine+min(oldCount, 1), oldCount, newLine+min(newCount, 1), newCount)
		for _, line := range hunk {
			if out.WriteString(line); !strings.HasSuffix(line, "\n") {
				out.WriteString("\n\\ No newline at end of file\n")
			}
		}
		i, oldLine, newLine = i+len(hunk), oldLine+oldCount, newLine+newCount
	}
}

func countWithout(lines []string, mark byte) (count int) {
	for _, line := range lines {
		if line[0] != mark {
			count++
		}
	}
	return count
}
