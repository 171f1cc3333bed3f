package gate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/gate/gate/gate/internal/judge"
)

// ErrBadRequest is wrapped by every error that the [Request] itself causes.
var ErrBadRequest = errors.New("bad request")

// Request is code to judge and run. It is no wire format: only the first group of fields is safe to take from an
// untrusted caller.
type Request struct {
	// Code is the Python source. A coding line in it is only a comment, unless Encoded is set.
	Code string
	// Args become sys.argv[1:].
	Args []string
	// Stdin is all that the program can read from its standard input.
	Stdin string
	// Inputs are bound as global variables before the code starts.
	Inputs map[string]json.RawMessage
	// InputTypes holds the types of those inputs that stand for more than plain JSON, as [Value] does.
	InputTypes map[string]json.RawMessage
	// Limits lowers the gate's limits for this run. Zero fields keep them; a higher one is an error.
	Limits Limits

	// Path is the script's file name, which is never opened: it gives __file__, sys.argv[0] and the
	// folder of sibling imports. [PathStdin] and [PathCommand] imitate "python -" and "python -c".
	// Empty means a script called "<code>" in the workspace.
	Path string
	// Module, unless empty, is run as "python -m" runs it. Code and Path must then be empty.
	Module string
	// Encoded says that Code holds a file's bytes, to be decoded as Python decodes a file.
	Encoded bool
	// Workspace, unless empty, replaces [RunOptions.Workspace].
	Workspace string
	// History, unless nil, replaces [RunOptions.History].
	History *HistoryOptions
	// Prelude is trusted code that runs after [RunOptions.Prelude], in the same way.
	Prelude string
	// User and ID go into the audit log. They default to the account that gate runs as and to a
	// random text.
	User string
	ID   string
	// Bare runs the code as plain Python would, and a little sooner: no value, exception,
	// figures or files are collected.
	Bare bool

	// Tools are bound as global functions before the code starts, beside [RunOptions.Tools].
	Tools map[string]Tool
	// OnOutput, if set, gets the output as it is printed, unless Streams takes any of it. The program waits for it.
	OnOutput func(Output)
	// Streams connects the program to the caller while it runs.
	Streams Streams
	// Admit, if set, is called once the code has passed and before it starts. It may block.
	// If it fails, nothing runs and its error is returned.
	Admit func(context.Context) error
	// MayCommit, if set, is asked when the code has ended, with what it added less what it
	// removed. If it refuses, the workspace is put back, and the status is [StatusDisk] with no [Run.Limit].
	MayCommit func(addedBytes, addedFiles int64) bool
	// OnVerdict, if set, gets the findings before the code starts, and those of each module that
	// is judged while it runs.
	OnVerdict func(*Result)
	// OnUsage, if set, gets what the run has used so far, a few times a second.
	OnUsage func(Usage)
	// OnWarning, if set, gets a line of text when the run first passes 80% of a limit, and before a script
	// starts whose PEP 723 header is not met.
	OnWarning func(string)
	// Signals, if set, carries signals to pass on to the program.
	Signals <-chan os.Signal
}

// The values of [Request.Path] for code that is not in a file.
const (
	PathStdin   = "<stdin>"
	PathCommand = "<string>"
)

// Streams replaces a run's standard streams. A nil field keeps the default: [Request.Stdin] for
// input, and [Run.Stdout] or [Run.Stderr] for output.
type Streams struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// LimitsFor returns the limits that request would run under.
func (g *Gate) LimitsFor(request Request) (Limits, error) {
	limits, err := g.options.Limits.Lower(request.Limits)
	if err != nil {
		return Limits{}, fmt.Errorf("%w: %w", ErrBadRequest, err)
	}
	return limits, nil
}

func (r Request) validate() error {
	if !judge.IsPython(r.Path) {
		return fmt.Errorf("%s is a notebook or Markdown, which gate can check but not run", r.Path)
	}
	if r.Module != "" && (r.Code != "" || r.Path != "" || !isModuleName(r.Module)) {
		return fmt.Errorf("cannot run the module %q: give a name such as pytest or tools.report, and no other code", r.Module)
	}
	for name, tool := range r.Tools {
		if !canBind(name) {
			return badName(name)
		}
		if _, taken := r.Inputs[name]; taken || tool == nil {
			return fmt.Errorf("the tool %q needs a function, and a name that no input has", name)
		}
	}
	for name := range r.InputTypes {
		if _, ok := r.Inputs[name]; !ok {
			return fmt.Errorf("there are types for %q, which is not an input", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.Inputs)) {
		if !canBind(name) {
			return badName(name)
		}
		if !json.Valid(r.Inputs[name]) || !utf8.Valid(r.Inputs[name]) {
			return fmt.Errorf("the input %q is not JSON in UTF-8", name)
		}
	}
	return nil
}

func canBind(name string) bool { return isIdentifier(name) && !strings.HasPrefix(name, "__") }

func isModuleName(name string) bool {
	return !slices.ContainsFunc(strings.Split(name, "."), func(part string) bool { return !isIdentifier(part) })
}

func badName(name string) error {
	return fmt.Errorf("%q cannot name an input or a tool: use a Python variable name that does not start with two underscores", name)
}

// isIdentifier accepts only the normal form, since that is the one Python looks names up by.
func isIdentifier(name string) bool {
	for i, r := range name {
		if r != '_' && !unicode.IsLetter(r) && (i == 0 || !unicode.In(r, unicode.Nd, unicode.Mn, unicode.Mc)) {
			return false
		}
	}
	return name != "" && norm.NFKC.IsNormalString(name)
}

// encodeObject gives no text for an empty object.
func encodeObject(members map[string]json.RawMessage) (string, error) {
	if len(members) == 0 {
		return "", nil
	}
	encoded, err := json.Marshal(members)
	return string(encoded), err
}
