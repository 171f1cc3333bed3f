package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/gate/gate/cmd/gate/internal/report"
	"github.com/gate/gate/gate"
)

// prompt reads steps from a terminal until Ctrl-D or exit().
func prompt(cmd *cobra.Command, steps *stepper) error {
	notify(cmd, "each step is judged, then run in the sandbox; Ctrl-D leaves")
	editor := newLineEditor(cmd.ErrOrStderr())
	for first := true; ; {
		code, err := editor.readStep()
		if errors.Is(err, io.EOF) {
			fmt.Fprintln(cmd.ErrOrStderr())
			return nil
		} else if err != nil {
			return err
		}
		if strings.TrimSpace(code) == "" {
			continue
		}
		result, err := steps.run(cmd.Context(), gate.Request{
			Code:      code,
			Streams:   gate.Streams{Stdout: cmd.OutOrStdout(), Stderr: cmd.ErrOrStderr()},
			OnVerdict: func(result *gate.Result) { _ = report.Findings(cmd.ErrOrStderr(), result) },
			OnWarning: func(warning string) { notify(cmd, "%s", warning) },
		})
		switch {
		case err != nil && !steps.bound:
			return err
		case err != nil: // the interpreter may hold state that is worth keeping
			notify(cmd, "%v", err)
		case result.Run == nil:
			notify(cmd, "denied; nothing ran")
		case result.Run.Exception != nil && result.Run.Exception.Type == "SystemExit":
			return exitCode(result.Run.ExitCode)
		default:
			if first {
				tellAbsent(cmd, result.Run)
				first = false
			}
			tellStep(cmd, result.Run)
		}
	}
}

func tellStep(cmd *cobra.Command, run *gate.Run) {
	if run.ValueRepr != "" {
		fmt.Fprintln(cmd.OutOrStdout(), report.SafeLines(run.ValueRepr))
	}
	for _, file := range run.Files {
		if file.Figure {
			notify(cmd, "a prompt cannot show figures: call savefig in the step that draws one")
			break
		}
	}
	tellEnding(cmd, run)
	if run.StateLost {
		notify(cmd, "the interpreter's state was lost; the next step starts fresh")
	}
}

// lineEditor reads lines with editing and history.
type lineEditor struct {
	terminal  *term.Terminal
	typed     bytes.Buffer
	cancelled bool
}

func newLineEditor(out io.Writer) *lineEditor {
	editor := &lineEditor{}
	editor.terminal = term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{editor, out}, "")
	editor.terminal.AutoCompleteCallback = func(line string, at int, key rune) (string, int, bool) {
		const indent = "    "
		return line[:at] + indent + line[at:], at + len(indent), key == '\t'
	}
	return editor
}

// Read turns Ctrl-C, which the terminal package takes for the end of input, into an emptied line.
func (e *lineEditor) Read(into []byte) (int, error) {
	const ctrlC, endEraseEnter = "\x03", "\x05\x15\r"
	if e.typed.Len() == 0 {
		n, err := os.Stdin.Read(into)
		if n == 0 {
			return 0, err
		}
		keys := string(into[:n])
		if _, after, found := strings.Cut(keys, ctrlC); found {
			keys, e.cancelled = endEraseEnter+strings.ReplaceAll(after, ctrlC, ""), true
		}
		e.typed.WriteString(keys)
	}
	return e.typed.Read(into)
}

// readStep reads lines until they make a whole step. Pasted lines are one step.
func (e *lineEditor) readStep() (string, error) {
	stdin := int(os.Stdin.Fd())
	state, err := term.MakeRaw(stdin)
	if err != nil {
		return "", err
	}
	defer term.Restore(stdin, state) //nolint:errcheck // it fails only if the terminal is gone
	if width, height, err := term.GetSize(stdin); err == nil && width > 0 {
		_ = e.terminal.SetSize(width, height) // a failure to write shows in ReadLine
	}
	e.terminal.SetBracketedPasteMode(true)
	defer e.terminal.SetBracketedPasteMode(false)

	var code strings.Builder
	for e.terminal.SetPrompt(">>> "); ; e.terminal.SetPrompt("... ") {
		line, err := e.terminal.ReadLine()
		pasted := errors.Is(err, term.ErrPasteIndicator)
		if e.cancelled || err != nil && !pasted {
			e.cancelled = false
			return "", err
		}
		code.WriteString(line + "\n")
		if !pasted && !continues(code.String(), strings.TrimSpace(line) == "") {
			return code.String(), nil
		}
	}
}

// continues says whether a prompt should read another line: inside brackets or a long string,
// after a backslash, and in a block until a blank line. It only groups lines; it judges nothing.
func continues(code string, lastLineBlank bool) bool {
	depth, block := 0, strings.HasPrefix(code, "@")
	var last byte // the last character that is not blank or in a comment
	for i := 0; i < len(code); i++ {
		switch c := code[i]; c {
		case ' ', '\t':
		case '#':
			i += strings.IndexByte(code[i:], '\n') - 1
		case '\n':
			block = block || depth == 0 && last == ':'
		case '"', '\'':
			length, closed := stringLength(code[i:])
			if !closed {
				return true
			}
			i, last = i+length-1, c
		case '(', '[', '{':
			depth, last = depth+1, c
		case ')', ']', '}':
			depth, last = depth-1, c
		default:
			last = c
		}
	}
	return depth > 0 || (last == '\\' || block) && !lastLineBlank
}

// stringLength measures the literal that code starts with. A short one ends with its line at the latest.
func stringLength(code string) (length int, closed bool) {
	quote := code[:1]
	if long := strings.Repeat(quote, 3); strings.HasPrefix(code, long) {
		quote = long
	}
	for i := len(quote); i < len(code); i++ {
		switch {
		case code[i] == '\\':
			i++
		case strings.HasPrefix(code[i:], quote):
			return i + len(quote), true
		case code[i] == '\n' && len(quote) == 1:
			return i, true
		}
	}
	return 0, false
}
