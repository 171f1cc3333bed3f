// Package driver holds the Python program that runs judged code inside a sandbox, and the
// supervisor's end of the conversation with it.
//
// The driver shares an interpreter with the code, so nothing that it says is trusted: it can
// report a value or a figure, but a verdict, a status and usage never come from it.
package driver

import (
	"embed"
	"io/fs"
	"strings"
	"sync"

	client "github.com/gate/gate/gate/python"
	"github.com/gate/gate/runner"
)

//go:embed gate_driver/*.py
var program embed.FS

// Program is the driver in a form that an interpreter can start. It must not be changed.
type Program struct {
	// Files holds the contents by path, and Script is the one to start.
	Files  map[string][]byte
	Script string
}

// Spec returns base with what starts the program in python.
func (p Program) Spec(python *runner.Interpreter, base runner.Spec) runner.Spec {
	base.Python, base.Args, base.Files, base.Channels = python, []string{runner.FilesDir + "/" + p.Script}, p.Files, 1
	return base
}

// asSource returns the driver as source, which suits every interpreter.
var asSource = sync.OnceValue(func() Program {
	files := map[string][]byte{"gate_driver/values.py": client.Codec}
	paths, _ := fs.Glob(program, "gate_driver/*.py") // embedded files cannot fail to be read
	for _, path := range paths {
		files[path], _ = program.ReadFile(path)
	}
	return Program{Files: files, Script: "gate_driver/__init__.py"}
})

// PreloadArgs returns the arguments that make the driver import modules from the trusted
// folders and then send [Ready].
func PreloadArgs(modules, trusted []string) []string {
	return append([]string{"preload", strings.Join(modules, ",")}, trusted...)
}

// Job is one program, or one step of a REPL.
type Job struct {
	// Filename is the code's name in tracebacks, and File its __file__ if it has one.
	Filename, File string
	Text           string
	Argv           []string
	// Folder becomes sys.path[0].
	Folder string
	// Modules are served in place of their files, and JudgedAt is when those were read, in Unix nanoseconds.
	Modules  []Module
	JudgedAt int64
	Prelude  string
	// Module, unless empty, is run as "python -m" does, in place of Text.
	Module string
	// Inputs is empty, or a JSON object of global variables, and InputTypes one of their types.
	Inputs, InputTypes string
	// Tools lists the names to bind to functions that send [Tool].
	Tools []string
	// Ordered says that the supervisor wants stdout and stderr in the order in which they are written.
	Ordered bool
	// Report asks for the value, the exception and the figures, each of at most MaxResult bytes.
	Report    bool
	MaxResult int
	Trust     Trust
	Watch     Watch

	// Step marks a REPL's step, which brings its own Stdin.
	Step  bool
	Stdin []byte
	// WasInterrupted says that the step before was sent SIGINT.
	WasInterrupted bool
	// Flush and Exit, in place of a further step, ask the interpreter to flush its open files, and to end.
	Flush, Exit bool
}

// Watch says which of the frequent events are sent as [Event].
type Watch struct {
	// EveryImport includes computed imports of modules that are loaded already.
	EveryImport bool
	// EveryPath includes all files. Otherwise a read, or a change in the workspace, /tmp or Writable, is sent
	// only if its path has one of PathWords.
	EveryPath           bool
	PathWords, Writable []string
}

// Module is a local module as it was judged.
type Module struct{ Name, Path, Text string }

// Trust says which files may be imported without being judged. Each folder ends in a slash.
type Trust struct {
	// Installed holds the installed packages, apart from what is also in Exposed.
	Installed, Exposed []string
	// Read holds the folders that only the prelude imports from without a judgement.
	Read []string
	// Workspace, which has no slash at its end, is never part of Read.
	Workspace string
}
