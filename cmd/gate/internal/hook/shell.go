package hook

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gate/gate/analyzer/shell"
	"github.com/gate/gate/cmd/gate/internal/discover"
)

// expansion matches how package shell writes the part of a word that only running the command would tell.
var expansion = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{\w+\}|\$\([^()\s]*\)|` + shell.Hole) })

// step is one command, with those that come before it.
type step struct {
	shell.Command
	*finder
	earlier []shell.Command
}

func (f *finder) shell(in arguments) error {
	commands := shell.Parse(in.Command)
	for i, command := range commands {
		if command.Program == shell.Hole && len(command.Args) == 0 && regexp.MustCompile(`\bpython|\.py\b`).MatchString(in.Command) {
			return errors.New("the command may run Python, and is too long or too odd to be read. Split it, or write the code to a file first")
		}
		s, first := step{command, f, commands[:i]}, len(f.pieces)
		if err := s.runs(); err != nil {
			return err
		}
		if err := s.followPythonPath(f.pieces[first:]); err != nil {
			return err
		}
		if err := s.writes(); err != nil {
			return err
		}
	}
	for i := range f.pieces {
		// Code from a file is as it is. Elsewhere, what looks like an expansion may be only text in quotes.
		if piece := &f.pieces[i]; !piece.isOnDisk && expansion().Match(piece.Code) {
			piece.Expanded = expansion().ReplaceAll(piece.Code, []byte("from_the_shell"))
		}
	}
	return nil
}

// followPythonPath adds the pieces once more for each folder of PYTHONPATH.
func (s step) followPythonPath(pieces []Piece) error {
	const most = 32
	if len(pieces) > 0 && strings.Count(s.PythonPath, ":") >= most {
		return fmt.Errorf("PYTHONPATH names more than %d folders. Name fewer", most)
	}
	for entry := range strings.SplitSeq(s.PythonPath, ":") {
		if folder, known := s.path(entry); known && entry != "" {
			for _, piece := range pieces {
				piece.Imports = folder
				s.pieces = append(s.pieces, piece)
			}
		}
	}
	return nil
}

// path returns the file that a word names, or false if that is not known before the command runs.
func (s step) path(word string) (string, bool) {
	word = s.Within(strings.ReplaceAll(word, "$(pwd)", "."))
	if rest, isHome := strings.CutPrefix(word, "~"); isHome && (rest == "" || rest[0] == '/') {
		word = "${HOME}" + rest
	}
	word = expansion().ReplaceAllStringFunc(word, func(part string) string {
		if value, isSet := os.LookupEnv(strings.Trim(part, "${}")); isSet {
			return value
		}
		return part
	})
	path := s.absolute(word)
	if _, err := os.Lstat(path); err != nil {
		if matches, _ := filepath.Glob(path); len(matches) > 0 {
			path = matches[0]
		}
	}
	return path, !expansion().MatchString(word)
}

// runs finds the Python that the command executes.
func (s step) runs() error {
	operands := s.operands()
	isScript := func(word string) bool { return discover.IsPython(word, nil) }
	byUV := len(s.Via) > 0 && s.Via[len(s.Via)-1] == "uv"
	switch name := strings.TrimRight(s.Program, "0123456789.t"); {
	case slices.Contains([]string{"python", "pythonw", "py", "pypy", "ipython"}, name):
		return s.interpreter(s.Args)
	case expansion().MatchString(name) && !isScript(s.Program):
		if strings.Contains(strings.ToLower(name), "py") || len(operands) > 0 && isScript(operands[0]) {
			return s.interpreter(s.Args)
		}
	case slices.Contains([]string{"pdb", "cProfile", "profile", "trace", "coverage", "streamlit", "torchrun", "accelerate", "deepspeed"}, s.Program):
		if i := slices.IndexFunc(operands, isScript); i >= 0 && (s.Program != "coverage" || operands[0] == "run") {
			return s.script(operands[i])
		}
	case byUV && s.hasUVFlag("-m", "--module"):
		s.module(s.Word)
	case byUV && (s.Word == "-" || isScript(s.Word) || s.hasUVFlag("-s", "--script")):
		return s.interpreter([]string{s.Word})
	case strings.Contains(s.Word, "/") || slices.Contains(s.Via, "pdm"):
		path, _ := s.path(s.Word)
		if isScript(s.Word) || discover.IsPython(path, s.written[path]) || discover.HasPythonShebang(path) {
			return s.script(s.Word)
		}
	}
	return nil
}

// hasUVFlag looks among the options of the "uv run" that starts this command.
func (s step) hasUVFlag(names ...string) bool {
	args := s.earlier[len(s.earlier)-1].Args
	return slices.ContainsFunc(args[:max(len(args)-len(s.Args), 0)], func(arg string) bool { return slices.Contains(names, arg) })
}

// interpreter reads the arguments of python as it does.
func (s step) interpreter(args []string) error {
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' {
		option := args[0]
		args = args[1:]
		at := strings.IndexAny(option, "cmWXVh?")
		switch {
		case option == "--version" || strings.HasPrefix(option, "--help"):
			return nil
		case option == "--check-hash-based-pycs" && len(args) > 0:
			args = args[1:]
			continue
		case option[1] == '-' || at < 0:
			continue
		}
		value := option[at+1:]
		if value == "" && len(args) > 0 {
			value, args = args[0], args[1:]
		}
		switch option[at] {
		case 'c':
			return s.inline("<python -c>", value)
		case 'm':
			s.module(value)
			return nil
		case 'V', 'h', '?':
			return nil
		}
	}
	if len(args) > 0 && args[0] != "-" && args[0] != "/dev/stdin" {
		return s.script(args[0])
	}
	if len(s.Reads) > 0 {
		return s.script(s.Reads[0])
	}
	code, known := s.input()
	if !known {
		return errors.New("the interpreter would run what another program prints, which cannot be judged beforehand. Save it to a file, and run that in a command of its own")
	}
	return s.inline("<standard input>", code)
}

func (s step) inline(name, code string) error {
	if trimmed := strings.TrimSpace(code); trimmed != "" && expansion().FindString(trimmed) == trimmed {
		return errors.New("the Python is not known until the shell has expanded it. Write the code out, or save it to a file and run that")
	}
	if path, _ := s.path(name); code != "" {
		s.pieces = append(s.pieces, Piece{Use: Run, Path: path, Code: []byte(code)})
	}
	return nil
}

func (s step) module(name string) {
	if path, _ := s.path("<python -m>"); regexp.MustCompile(`^[\pL\pN_.]+$`).MatchString(name) {
		s.pieces = append(s.pieces, Piece{Use: RunModule, Path: path, Code: fmt.Appendf(nil, "__import__(%q)", name+".__main__")})
	}
}

func (s step) script(word string) error {
	path, known := s.path(word)
	if !known {
		return errors.New("cannot tell which file Python would run before the command has run. Name the script by its absolute path")
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, "__main__.py")
	}
	code, err := s.content(path)
	mayBeMade := slices.ContainsFunc(s.earlier, func(c shell.Command) bool {
		return !slices.Contains([]string{"cd", "pushd", "popd"}, c.Program) && !slices.Contains(s.Via, c.Program)
	})
	switch {
	case isMissing(err) && !mayBeMade:
		return nil // Python will say so
	case isMissing(err) || errors.Is(err, errUnknownContent):
		return fmt.Errorf("the content of %s is not known before the command runs. Make the file in one command, and run it in the next", word)
	case err != nil:
		return err
	}
	_, isWritten := s.written[path]
	s.pieces = append(s.pieces, Piece{Use: Run, Path: path, Code: code, isOnDisk: !isWritten})
	return nil
}
