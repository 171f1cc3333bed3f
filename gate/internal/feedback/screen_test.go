package feedback

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/gate/gate/gate/internal/session"
)

func TestPlainText(t *testing.T) {
	for output, want := range map[string]string{
		"a\r\nb\r\n":                              "a\nb",
		"\r 1%\r50%\r100%\r\ndone":                "100%\ndone",
		"\x1b[1;31mred\x1b(B\x1b[m\tx":            "red\tx",
		"\x1b]8;;file:///a\x1b\\link\x1b]8;;\a":   "link",
		"10%\b\b\b20%":                            "20%",
		"\ra0\n\rb0\x1b[A\n\rb9\x1b[A\ra9\n\nend": "b9\na9\nend",
		"old\x1b[2K\x1b[1Gnew":                    "new",
		"\x1b[9A\ufffd\xff\u009b\x1b":             "\ufffd\\xff",
	} {
		if got, _ := plainText(session.Printed{Data: []byte(output)}); got != want {
			t.Errorf("%q: got %q, want %q", output, got, want)
		}
	}
}

func TestTheStreamsKeepTheirOrderAndDoNotDrawOverEachOther(t *testing.T) {
	for want, pieces := range map[string][]string{ // stdout's and stderr's in turn
		"a\nb\nc\n\nd":            {"a", "b", "c\n\n", "d"},
		"epoch 0\nepoch 1\n100%":  {"", "\r0%", "epoch 0\n", "\r50%", "epoch 1\n", "\r100%\n"},
		"one\ntwo\nouter 2\ndone": {"", "\router 0\n\rinner\x1b[A", "one\n", "\n\r     \x1b[A\router 1", "two\n", "\router 2\n", "done"},
	} {
		var output []session.Printed
		for i, piece := range pieces {
			output = append(output, session.Printed{IsStderr: i%2 == 1, Data: []byte(piece)})
		}
		if got, _ := plainText(output...); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestALongOutputIsCounted(t *testing.T) {
	got := clip(maxOutput, session.Printed{Data: []byte(strings.Repeat("x\n", 100_000))})
	shown := strings.Count(got, "x")
	if want := fmt.Sprintf("[gate: %d characters left out]", 2*(100_000-shown)+1); !strings.Contains(got, want) {
		t.Errorf("%q is not in %q", want, strings.ReplaceAll(got, "x\n", ""))
	}
}

func TestClipKeepsBothEndsWithinItsSize(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		text := "start"
		for range random.IntN(20) {
			text += strings.Repeat([]string{"é", "x\n", "語"}[random.IntN(3)], random.IntN(3000))
		}
		got := clip(maxOutput, session.Printed{Data: []byte(text + "end")})
		if len(got) > maxOutput || !utf8.ValidString(got) || !strings.HasPrefix(got, "start") || !strings.HasSuffix(got, "end") ||
			got != text+"end" && !strings.Contains(got, "characters left out") {
			t.Fatalf("%d bytes became %q", len(text), got)
		}
	}
}
