package analyzer_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
)

// expressions makes random expressions of constants, each with a small result.
type expressions struct{ *rand.Rand }

func (e expressions) pick(options ...string) string { return options[e.IntN(len(options))] }

func (e expressions) fill(depth int, forms ...string) string {
	var text strings.Builder
	for _, r := range e.pick(forms...) {
		switch r {
		case 'T':
			text.WriteString(e.text(depth - 1))
		case 'N':
			text.WriteString(e.number(depth - 1))
		case 'K':
			text.WriteString(e.pick("", "", "-7", "-2", "-1", "1", "2", "3", "9"))
		default:
			text.WriteRune(r)
		}
	}
	return text.String()
}

func (e expressions) text(depth int) string {
	if depth <= 0 {
		return e.pick(`""`, `"a"`, `"system"`, `" Ab c\t"`, `"é漢ß"`, `"a,b,,c"`, `"*"`, `"%s-%d"`, `"{}{{x}}{0}"`, `"/x/"`, `"\x1c7"`, `"6f73"`, `"b3M="`)
	}
	return e.fill(depth, "(T + T)", "T[K:K]", "T[K:K:K]", "T[N]", "(T * (N % 4))", "T.upper()", "T.lower()", "T.swapcase()",
		"T.strip()", "T.lstrip(T)", "T.rstrip(T)", "T.replace(T, T)", "T.join([T, T])", "T.join(T.split())", "T.join(T.split(T))",
		"T.join(reversed(T))", "T.removeprefix(T)", "(T % (T, N))", "('%s%c%%' % (N, 65 + N % 9))", "('%3s|%d' % (T, N))",
		"T.format(T, N)", "'{1}{a}{0!r}{}'.format(T, N, a=T)", "'{}{:c}'.format(T, 70)", "str(N)", "chr(97 + N % 500)",
		"T.encode().decode()", "T.encode('latin-1').decode()", "T.encode()[K:K].decode()", "codecs.decode(T, 'rot13')",
		"bytes.fromhex(T).decode()", "base64.b64decode(T).decode()", "os.path.join(T, T)", "textwrap.dedent(T)",
		"''.join(chr(ord(c) ^ 1) for c in T)", "''.join(map(chr, [66, 70 + N % 9]))", "{T: T, 'a': T}['a']", "[T, T, T][N % 3]",
		"''.join([c for c in T if c != 'a'])", "bytes([65 + N % 9, 66]).decode()")
}

func (e expressions) number(depth int) string {
	if depth <= 0 {
		return e.pick("0", "1", "2", "7", "(-3)", "255", "True", "10**9", "0x7fffffffffff")
	}
	return e.fill(depth, "(N + N)", "(N - N)", "(N * N)", "(N // N)", "(N % N)", "(N & N)", "(N | N)", "(N ^ N)", "(-N)", "(~N)",
		"(N << N % 9)", "(N >> N % 9)", "((N) ** (N % 4))", "(N < N)", "(T == T)", "(not N)", "len(T)", "ord(T)", "int(T)",
		"int(N / N)", "max(N, N)", "min(N, N)", "len(range(N % 99, N % 99, N))")
}

const oracle = `
import base64, codecs, json, os, sys, textwrap
def result(text):
    try:
        return eval(text)
    except Exception:
        return None
json.dump([result(line) for line in sys.stdin.buffer.read().decode().split("\n")], sys.stdout)
`

// Known text decides what exec and getattr are taken to do, so it must never differ from Python's.
func TestKnownValuesAreThoseOfPython(t *testing.T) {
	random := expressions{rand.New(rand.NewPCG(1, 2))}
	lines := make([]string, 6000)
	for i := range lines {
		lines[i] = random.text(1 + i%3)
	}
	python := exec.CommandContext(t.Context(), "python3", "-W", "ignore", "-c", oracle)
	python.Stdin = strings.NewReader(strings.Join(lines, "\n"))
	output, err := python.Output()
	var want []*string
	if err == nil {
		err = json.Unmarshal(output, &want)
	}
	if err != nil {
		t.Fatal(err)
	}
	opts, compared := options(t), 0
	for i, line := range lines {
		calls := analyze(fmt.Sprintf("import base64, codecs, os, textwrap\nprobe(%s)\n", line), opts).Facts.Calls["probe"]
		if got := calls[0].Args[0].Text; got != nil && want[i] != nil {
			if compared++; *got != *want[i] {
				t.Errorf("%s = %q, but Python gives %q", line, *got, *want[i])
			}
		}
	}
	if compared < len(lines)/3 {
		t.Errorf("only %d of %d values were known", compared, len(lines))
	}
}
