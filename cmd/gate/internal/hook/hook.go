// Package hook finds the Python in a coding agent's call of a tool, as the PreToolUse protocol describes one.
// It reads files, and neither runs nor judges anything.
package hook

import (
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"

	"github.com/gate/gate/cmd/gate/internal/textfile"
)

// maxEvent leaves room for a source at the analysis limit, escaped as JSON.
const maxEvent = 128 << 20

// Event is what an agent sends before it uses a tool.
type Event struct {
	Name  string          `json:"hook_event_name"`
	Tool  string          `json:"tool_name"`
	Input json.RawMessage `json:"tool_input"`
	// Folder is where the agent is, or "".
	Folder string `json:"cwd"`
}

// Use is what a call does with a piece of Python.
type Use int

// The uses of a Piece.
const (
	// Run executes it, and so the modules that it imports.
	Run Use = iota
	// RunModule is Run for code that only stands in for "python -m", and is not the agent's.
	RunModule
	// Write makes it the whole of a file.
	Write
	// Edit changes a file that held Piece.Before.
	Edit
)

// Piece is Python that a call would run or write.
type Piece struct {
	Use Use
	// Path is absolute. Code that is in no file has a name such as "<python -c>", in the folder where it runs.
	Path         string
	Code, Before []byte
	// Imports, unless empty, is a further folder that the code imports from.
	Imports string
	// Expanded, unless nil, is Code with a plain name for each thing that a shell may put into it.
	Expanded []byte
	isOnDisk bool
}

// Read decodes one event.
func Read(r io.Reader) (Event, error) {
	var event Event
	text, err := io.ReadAll(io.LimitReader(textfile.NewReader(r), maxEvent+1))
	switch {
	case err != nil:
		return event, err
	case len(text) > maxEvent:
		return event, fmt.Errorf("the hook's input is larger than the limit of %d MiB", maxEvent>>20)
	}
	if err := json.Unmarshal(text, &event); err != nil {
		return event, fmt.Errorf("the hook's input is not a JSON event: %w", err)
	}
	if event.Name == "" {
		return event, fmt.Errorf("the hook's input has no %q", "hook_event_name")
	}
	return event, nil
}

// arguments holds the fields of all the tools that can carry Python.
type arguments struct {
	Command string        `json:"command"`
	Path    string        `json:"file_path"`
	Content string        `json:"content"`
	Edits   []replacement `json:"edits"`
	replacement
	cellEdit
}

// Pieces returns the Python in the call. The error says that there is some which cannot be read.
func (e Event) Pieces() ([]Piece, error) {
	find := map[string]func(*finder, arguments) error{
		"Bash": (*finder).shell, "Write": (*finder).write, "Edit": (*finder).edit, "MultiEdit": (*finder).edit,
		"NotebookEdit": (*finder).editNotebook, "apply_patch": (*finder).patch,
	}[e.Tool]
	if e.Name != "PreToolUse" || find == nil {
		return nil, nil
	}
	var in arguments
	if err := json.Unmarshal(e.Input, &in); err != nil {
		return nil, fmt.Errorf("the tool_input of %s is not as the protocol has it: %w", e.Tool, err)
	}
	folder, err := filepath.Abs(e.Folder)
	if err != nil {
		return nil, err
	}
	f := &finder{folder: folder, written: map[string][]byte{}}
	err = find(f, in)
	return f.pieces, err
}
