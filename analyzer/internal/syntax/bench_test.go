package syntax

import (
	"fmt"
	"strings"
	"testing"

	gpython "github.com/go-python/gpython/parser"
	"github.com/go-python/gpython/py"

	"github.com/gate/gate/analyzer/internal/source"
)

func benchmarkTexts(b *testing.B, texts []string, parse func(string) bool) {
	b.Helper()
	size := 0
	for _, text := range texts {
		size += len(text)
	}
	b.SetBytes(int64(size))
	b.ReportAllocs()
	for b.Loop() {
		for _, text := range texts {
			if !parse(text) {
				b.Fatalf("cannot parse %.40q", text)
			}
		}
	}
}

func parseAndRelease(text string) bool {
	arena := NewArena()
	defer arena.Release()
	_, err := arena.Parse(text, Options{})
	return err == nil
}

func parseWithGpython(text string) bool {
	_, err := gpython.ParseString(text, py.ExecMode)
	return err == nil
}

// BenchmarkStandardLibrary also reads, with both parsers, the files that gpython's can.
func BenchmarkStandardLibrary(b *testing.B) {
	var all, old []string
	for _, path := range standardLibrary(b, newestPython(b)) {
		if file, err := source.Decode(string(readFile(b, path))); err == nil && parseAndRelease(file.Text) {
			if all = append(all, file.Text); parseWithGpython(file.Text) {
				old = append(old, file.Text)
			}
		}
	}
	b.Run("all/gate", func(b *testing.B) { benchmarkTexts(b, all, parseAndRelease) })
	b.Run("old/gate", func(b *testing.B) { benchmarkTexts(b, old, parseAndRelease) })
	b.Run("old/gpython", func(b *testing.B) { benchmarkTexts(b, old, parseWithGpython) })
}

// BenchmarkGrowth shows that MB/s and bytes per input byte hold from a usual
// file to a hundred times that. It includes finding every node's line and column.
func BenchmarkGrowth(b *testing.B) {
	const usualSize = 20_000
	for _, shape := range []struct{ name, first, repeated, last string }{
		{"lines", "", "def f(a, b=1):\n    return g(a.b, 'é') + [b, 2]\n", ""},
		{"one line", "a = [", "g(a.b, 'é'), ", "]"},
		{"one f-string", `f"`, `é{a!r:>{b}}\n`, `"`},
		{"joined strings", "a = ", `'é\n' `, ""},
	} {
		for _, times := range []int{1, 10, 100} {
			text := shape.first + strings.Repeat(shape.repeated, times*usualSize/len(shape.repeated)) + shape.last
			b.Run(fmt.Sprintf("%s/%dx", shape.name, times), func(b *testing.B) { benchmarkTexts(b, []string{text}, parseAndLocate) })
		}
	}
}

func parseAndLocate(text string) bool {
	file := source.New(text)
	tree, err := NewArena().Parse(file.Text, Options{})
	if err != nil {
		return false
	}
	for _, statement := range tree.Body {
		Walk(statement, func(n Node) bool {
			start, _ := Span(n)
			file.Position(start)
			return true
		})
	}
	return true
}

// BenchmarkRefusal measures how soon text past a limit is turned away.
func BenchmarkRefusal(b *testing.B) {
	for _, shape := range shapes {
		text := shape.text(1_000_000)
		b.Run(shape.name, func(b *testing.B) {
			benchmarkTexts(b, []string{text}, func(text string) bool { return !parseAndRelease(text) })
		})
	}
}
