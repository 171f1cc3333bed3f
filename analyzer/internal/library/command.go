package library

import (
	"math"
	"slices"
	"strings"

	"github.com/gate/gate/analyzer/internal/cost"
	"github.com/gate/gate/analyzer/internal/report"
	"github.com/gate/gate/analyzer/internal/value"
	"github.com/gate/gate/analyzer/shell"
)

// maxWords bounds the words of one command.
const maxWords = 256

// addCommands models the functions that start programs, by how each is told which.
func (l Models) addCommands() {
	starting := func(ways cost.Ways, command func(*Call) (v *value.Value, isScript bool)) Model {
		return Model{Acts: true, Ways: ways, Call: func(c *Call) *value.Value { return start(c, command) }}
	}
	script := starting(cost.UnknownCall, func(c *Call) (*value.Value, bool) { return c.command(), true })
	l.Add("os", "popen system", script)
	l.Add("subprocess", "getoutput getstatusoutput", script)
	l.Add("asyncio", "create_subprocess_shell", script)
	l.Add("IPython.get_ipython", "getoutput system", script)

	either := starting(cost.UnknownCall, func(c *Call) (*value.Value, bool) {
		isScript, known := c.ArgOr(-1, "shell", value.False).Truth()
		return c.command(), isScript || !known
	})
	l.Add("subprocess", "Popen call check_call check_output run", either)
	l.Add("psutil", "Popen", either)
	l.Add("pexpect", "run spawn", either)

	spread := func(first int) func(*Call) (*value.Value, bool) {
		return func(c *Call) (*value.Value, bool) {
			words := c.Positional()
			return value.NewList(words[min(first, len(words)):], value.Frozen), false
		}
	}
	listed := func(position int) func(*Call) (*value.Value, bool) {
		return func(c *Call) (*value.Value, bool) { return c.Arg(position, "args"), false }
	}
	l.Add("asyncio", "create_subprocess_exec", starting(cost.UnknownCall, spread(0)))
	l.Add("os", "execl execle execlp execlpe", starting(cost.Quits, spread(1)))
	l.Add("os", "execv execve execvp execvpe", starting(cost.Quits, listed(1)))
	l.Add("os", "posix_spawn posix_spawnp", starting(cost.UnknownCall, listed(1)))
	l.Add("os", "spawnl spawnle spawnlp spawnlpe", starting(cost.UnknownCall, spread(2)))
	l.Add("os", "spawnv spawnve spawnvp spawnvpe", starting(cost.UnknownCall, listed(2)))

	l.def("shlex", "split", func(c *Call) *value.Value { return c.Arg(0, "s").Map(splitWords).Tainted(c.Taint()) })
	l.def("shutil", "which", func(c *Call) *value.Value {
		return c.Calc.JoinPath(value.Text, value.Pattern(value.Text, value.Hole), c.Arg(0, "cmd"))
	})
}

func (c *Call) command() *value.Value {
	return c.ArgOr(0, "args", c.ArgOr(-1, "cmd", c.Arg(-1, "command")))
}

// splitWords is shlex.split. It keeps the order of the words, though not their number.
func splitWords(text *value.Value) *value.Value {
	if !text.IsText() || len(text.Text) > report.MaxShownText {
		return nil
	}
	words := value.Nothing
	for _, word := range shell.Words(wordOf(text)) {
		if strings.Contains(word, shell.Hole) {
			words = value.Join(words, &value.Value{Kind: value.Text, Text: shell.Shown(word), Num: math.NaN()})
		} else {
			words = value.Join(words, value.NewText(value.Text, word))
		}
	}
	return value.AnyList(words.Bound(), math.NaN(), 0)
}

// start reports the commands of a call, and the files that they name.
func start(c *Call, command func(*Call) (v *value.Value, isScript bool)) *value.Value {
	switch {
	case c.Name == "subprocess.Popen":
		c.charge(cost.Workers, 1)
	case strings.HasPrefix(c.Name, "os.exec"):
		c.Cost.Count++
	}
	c.Cost.NeedsValues = true
	var taint value.Taint
	given, isScript := command(c)
	folder := c.ArgOr(-1, "cwd", value.NoneValue)
	for option := range given.Options {
		for _, each := range c.commandsOf(option, isScript) {
			c.Interp.NoteCommand(&each)
			for _, path := range each.Paths() {
				name, access := value.Pattern(value.Text, path.Name), path.Access
				if path.Recursive {
					access = DeleteTree
				}
				if !folder.Is(value.None) && strings.IndexAny(path.Name, "~*$") != 0 && !strings.Contains(path.Name, "://") {
					name = c.Calc.JoinPath(value.Text, folder, name)
				}
				taint |= c.Interp.AccessFile(name, access)
			}
		}
	}
	return c.Interp.Make(c.Name).Tainted(taint &^ value.Loaded)
}

func (c *Call) commandsOf(v *value.Value, isScript bool) []shell.Command {
	if v.Is(value.List) {
		words := wordsOf(v)
		for _, word := range words {
			c.Report.Steps.Spend(1 + len(word)/8)
		}
		if isScript && len(words) > 0 && strings.Contains(words[0], " ") {
			return shell.Parse(words[0])
		}
		return shell.FromWords(words)
	}
	text := wordOf(v)
	c.Report.Steps.Spend(len(text) / 8)
	if !isScript { // Windows splits it, and elsewhere it is one program's name
		return shell.FromWords(strings.Fields(text))
	}
	return shell.Parse(text)
}

// wordsOf takes a list that was added to in the order of its additions, and a word that may be several as each in turn.
func wordsOf(list *value.Value) (words []string) {
	items := list.Items
	if !list.Has(value.Exact) {
		items = []*value.Value{list.Element().Bound()}
	}
	for i, item := range items[:min(len(items), maxWords)] {
		options := slices.Collect(item.Options)
		if i == 0 && list.Has(value.Exact) { // there is one program
			options = options[max(slices.IndexFunc(options, (*value.Value).IsText), 0):][:1]
		}
		for _, option := range options {
			words = append(words, wordOf(option))
		}
	}
	return words
}

func wordOf(v *value.Value) string {
	if v.Is(value.Number) {
		v = value.Str(v)
	}
	switch {
	case v.IsNamed("sys.executable"):
		return "python"
	case !v.IsText():
		return shell.Hole
	}
	return v.Spelt(shell.Hole, shell.Hole)
}
