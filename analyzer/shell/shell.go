// Package shell finds the commands in shell text and in lists of arguments, without running any.
// It knows how programs start one another and which paths they touch, and never whether that is acceptable.
package shell

import (
	"cmp"
	"errors"
	"io"
	"path"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gate/gate/analyzer/facts"
)

// Hole stands for an unknown part of a word, in what this package is given and in what it returns.
// It is a private-use character, since * has a meaning of its own to a shell.
const Hole = "\uE000"

const pythonPath = "PYTHONPATH"

// Bounds that keep the work in proportion to the text. What lies past them is a command whose program is a Hole.
const (
	maxText     = 128 << 10
	maxNesting  = 8
	maxCommands = 1024
	maxFrames   = 20_000
	maxPiped    = 16
	maxVariable = 1024
)

// Command is one start of a program. In its words, a variable that the text does not set is written ${NAME},
// the home folder ~, and the output of another command $(program).
type Command struct {
	// Program has no folder, and python and pip have no version. It is "" for a redirection by itself.
	Program string
	// Word is the program as it was written.
	Word string
	Args []string
	// Via lists the programs that start this one, outermost first, as sudo does. Each is a Command too.
	Via []string
	// Piped lists the programs before it in a pipeline.
	Piped []string
	// Stdin is its here-document or here-string.
	Stdin string
	// Reads and Writes list the files of its redirections.
	Reads, Writes []string
	// Stdout is the one of Writes that takes its standard output, or "". Appends says that the file keeps what it has.
	Stdout  string
	Appends bool
	// Folder is where an earlier cd has led, or "".
	Folder string
	// PythonPath is the PYTHONPATH that the text gives it.
	PythonPath string
	// Shell says that a shell reads the words, and so expands variables and globs in them.
	Shell bool

	wraps bool // its arguments are another Command's
}

// Parse returns the commands in text, those of every branch and function included, in the order of the text.
func Parse(text string) []Command {
	var r reader
	r.script(text, Command{})
	return r.found
}

// FromWords returns the command that a list of arguments starts, and those that it starts in turn.
func FromWords(words []string) []Command {
	var r reader
	r.start(words, Command{})
	return r.found
}

// Words splits text as a shell would split one command, and expands nothing.
func Words(text string) (words []string) {
	r := reader{literal: true}
	for word, err := range syntax.NewParser().WordsSeq(shallow{strings.NewReader(text[:min(len(text), maxText)])}) {
		if err != nil {
			return append(words, Hole)
		}
		words = append(words, r.word(word, Command{}))
	}
	return words
}

// Fact returns c as a policy sees it. name is the function that starts it.
func (c *Command) Fact(at facts.Place, name string) facts.Command {
	fact := facts.Command{
		At: at, Name: name, Program: Shown(c.Program), Args: make([]string, len(c.Args)),
		Via: c.Via, Piped: c.Piped, Stdin: Shown(c.Stdin), Shell: c.Shell,
	}
	for i, arg := range c.Args {
		fact.Args[i] = Shown(arg)
	}
	return fact
}

// Shown writes each unknown part of a word as *.
func Shown(word string) string { return strings.ReplaceAll(word, Hole, "*") }

// shallow ends the text where the parser has gone too deep. The parser has no such bound of its own, but
// reads a little at a time from wherever it is.
type shallow struct{ io.Reader }

func (s shallow) Read(into []byte) (int, error) {
	if runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
		return 0, errors.New("the text is nested too deeply")
	}
	return s.Reader.Read(into)
}

type reader struct {
	found     []Command
	variables map[string]string
	folder    string
	visited   []string // the folders that cd and pushd have left
	strict    bool     // set -u has made an unset variable an error
	literal   bool     // no shell will read the words
	nesting   int      // of commands that start others
	depth     int      // of statements
}

// script reads text whose commands inherit what outer has.
func (r *reader) script(text string, outer Command) {
	outer.Shell = true
	if len(text) > maxText {
		r.start([]string{Hole}, outer)
		return
	}
	for statement, err := range syntax.NewParser().StmtsSeq(shallow{strings.NewReader(text)}) {
		if err != nil { // a shell runs the lines before a syntax error
			r.start([]string{Hole}, outer)
			return
		}
		r.statement(statement, outer)
	}
}

func (r *reader) statement(s *syntax.Stmt, outer Command) {
	r.depth++
	defer func() { r.depth-- }()
	if r.depth > maxCommands {
		r.start([]string{Hole}, outer)
		return
	}
	c := outer
	r.redirect(&c, s.Redirs)
	switch command := s.Cmd.(type) {
	case *syntax.CallExpr:
		r.call(command, c)
		return
	case *syntax.BinaryCmd:
		first := len(r.found)
		r.statement(command.X, outer)
		if command.Op == syntax.Pipe || command.Op == syntax.PipeAll {
			outer.Piped = programsOf(r.found[first:])
		}
		r.statement(command.Y, outer)
	case *syntax.Subshell:
		folder := r.folder
		r.inside(command, outer)
		r.folder = folder
	case nil:
	default:
		r.inside(command, outer)
	}
	if len(c.Reads)+len(c.Writes) > 0 {
		r.start([]string{""}, c)
	}
}

// inside reads the statements of a compound command.
func (r *reader) inside(compound syntax.Node, outer Command) {
	syntax.Walk(compound, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			r.statement(node, outer)
			return false
		case *syntax.Assign:
			r.assign(node, outer)
			return false
		case *syntax.WordIter:
			r.set(node.Name.Value, Hole)
		}
		return true
	})
}

func programsOf(commands []Command) (programs []string) {
	for _, c := range slices.Backward(commands) {
		if program := Shown(c.Program); len(programs) == maxPiped {
			break
		} else if !slices.Contains(programs, program) {
			programs = append(programs, program)
		}
	}
	slices.Reverse(programs)
	return programs
}

func (r *reader) redirect(c *Command, redirections []*syntax.Redirect) {
	outer := *c
	for _, each := range redirections {
		switch each.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			c.Stdin = r.document(each, outer)
		case syntax.WordHdoc:
			c.Stdin = r.word(each.Word, outer)
		case syntax.RdrIn:
			c.Reads = append(c.Reads, r.word(each.Word, outer))
		case syntax.DplIn, syntax.DplOut:
		default:
			c.Writes = append(c.Writes, r.word(each.Word, outer))
			if each.N == nil || each.N.Value == "1" {
				c.Stdout, c.Appends = c.Writes[len(c.Writes)-1], each.Op == syntax.AppOut || each.Op == syntax.AppAll
			}
		}
	}
}

func (r *reader) call(call *syntax.CallExpr, c Command) {
	outer := Command{Via: c.Via, Shell: true}
	words := make([]string, len(call.Args))
	for i, word := range call.Args {
		words[i] = r.word(word, outer)
	}
	for _, assignment := range call.Assigns {
		if len(words) == 0 {
			r.assign(assignment, outer)
		} else if held := r.word(assignment.Value, outer); assignment.Name.Value == pythonPath {
			c.PythonPath = held // it holds for the program alone, and not for these words
		}
	}
	if len(words) == 0 {
		return
	}
	r.start(words, c)
	switch operands := operandsOf(words[1:]); words[0] {
	case "cd", "pushd":
		r.changeFolder(append(operands, "~")[0])
	case "popd":
		r.changeFolder("-")
	case "set":
		r.strict = r.strict || slices.Contains(operands, "nounset") || hasFlag(words[1:], 'u', "")
	case "read":
		for _, name := range operands {
			r.set(name, Hole)
		}
	}
}

// changeFolder takes "-" for the latest folder that was left and not yet returned to.
func (r *reader) changeFolder(to string) {
	switch last := len(r.visited) - 1; {
	case to != "-":
		r.visited, r.folder = append(r.visited, r.folder), within(r.folder, to)
	case last >= 0:
		r.visited, r.folder = r.visited[:last], r.visited[last]
	default:
		r.folder = Hole
	}
}

// Within returns a path that c names, as it is seen from where the text started.
func (c *Command) Within(name string) string { return within(c.Folder, name) }

// within returns a path as it is seen from where the text started.
func within(folder, name string) string {
	switch {
	case folder == "" || name == "" || strings.ContainsAny(name[:1], "/~$") || strings.HasPrefix(name, Hole):
		return name
	case len(folder) > maxVariable:
		folder = Hole
	}
	return folder + "/" + name
}

// start records a command, and then whatever it starts in turn.
func (r *reader) start(words []string, c Command) {
	if len(words) == 0 || len(r.found) > maxCommands {
		return
	}
	if len(r.found) == maxCommands || r.nesting > maxNesting {
		words = []string{Hole}
	}
	c.Program, c.Args, c.Folder = programName(words[0]), words[1:], r.folder
	c.Word, c.PythonPath = words[0], cmp.Or(c.PythonPath, r.variables[pythonPath])
	inner, script := c.starts()
	c.wraps = len(inner) > 0 && c.Program != "find" || script != ""
	r.found = append(r.found, c)

	next := Command{Via: append(slices.Clip(c.Via), Shown(c.Program)), Piped: c.Piped, Shell: c.Shell, PythonPath: c.PythonPath}
	for _, arg := range c.Args {
		if held, isSet := strings.CutPrefix(arg, pythonPath+"="); isSet && c.Program == "env" {
			next.PythonPath = held
		}
	}
	r.nesting++
	if script != "" {
		folder := r.folder
		r.script(script, next)
		r.folder = folder
	} else {
		folder := r.folder
		if i := slices.Index(c.Args[:max(len(c.Args)-len(inner), 0)], "--directory"); c.Program == "uv" && i >= 0 && len(inner) > 0 {
			r.folder = within(folder, c.Args[i+1])
		}
		next.Stdin, next.Reads = c.Stdin, c.Reads
		r.start(inner, next)
		r.folder = folder
	}
	r.nesting--
}

func programName(word string) string {
	if word == "" {
		return ""
	}
	name := strings.TrimSuffix(path.Base(word), ".exe")
	if bare := strings.TrimRight(name, "0123456789."); bare == "python" || bare == "pip" {
		return bare
	}
	return name
}
