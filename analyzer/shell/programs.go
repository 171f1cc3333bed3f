package shell

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// starts returns the words of the program that c starts, or the shell text that it runs.
func (c *Command) starts() (words []string, script string) {
	args := c.Args
	switch c.Program {
	case "sudo", "doas":
		return afterOptions(args, "-C -D -g -h -p -r -t -T -u -U --user --group"), ""
	case "env":
		return afterOptions(args, "-C -u --chdir --unset"), ""
	case "busybox", "builtin", "exec", "nohup", "setsid", "stdbuf", "time", "nice", "ionice":
		return afterOptions(args, "-a -c -n"), ""
	case "command":
		if len(args) > 0 && !isOption(args[0]) {
			return args, ""
		}
	case "timeout":
		if rest := afterOptions(args, "-k -s --kill-after --signal"); len(rest) > 0 {
			return rest[1:], ""
		}
	case "xargs":
		if rest := afterOptions(args, "-a -d -E -I -L -n -P -s"); len(rest) > 0 {
			return append(withHoles(rest), Hole), ""
		}
	case "uv", "poetry", "pipenv", "pdm", "hatch", "pixi", "rye", "conda", "mamba", "micromamba":
		const valued = "-n -p -w --name --prefix --python --with --with-editable --with-requirements --project --package --directory" +
			" --extra --group --only-group --no-group --env-file --index --index-url --default-index --extra-index-url --cache-dir"
		if args = afterOptions(args, valued); len(args) > 0 && args[0] == "run" {
			return afterOptions(args[1:], valued), ""
		}
	case "find":
		if i := slices.IndexFunc(args, func(arg string) bool { return arg == "-exec" || arg == "-execdir" }); i >= 0 {
			end := slices.IndexFunc(slices.Concat(args[i:], []string{";"}), func(arg string) bool { return arg == ";" || arg == "+" })
			return withHoles(args[i+1 : i+end]), ""
		}
	case "eval":
		return nil, strings.Join(args, " ")
	case "sh", "ash", "bash", "dash", "ksh", "zsh", "su":
		return nil, c.shellText()
	case "python", "py", Hole: // a program that is not known and takes -m is an interpreter
		return moduleOf(args), ""
	}
	return nil, ""
}

// afterOptions skips the leading options and assignments. valued lists the options that take the next word.
func afterOptions(args []string, valued string) []string {
	for len(args) > 0 && (isOption(args[0]) || strings.Contains(args[0], "=")) {
		if len(args) > 1 && slices.Contains(strings.Fields(valued), args[0]) {
			args = args[1:]
		}
		args = args[1:]
	}
	return args
}

func withHoles(words []string) []string {
	filled := make([]string, len(words))
	for i, word := range words {
		filled[i] = strings.ReplaceAll(word, "{}", Hole)
	}
	return filled
}

func (c *Command) shellText() string {
	rest := afterOptions(c.Args, "-o -O -eo -euo -exo -euxo")
	for i := range c.Args {
		if isOwn := i < len(c.Args)-len(rest) || c.Program == "su"; isOwn && hasFlag(c.Args[i:i+1], 'c', "--command") {
			return append(operandsOf(c.Args[i+1:]), "")[0]
		}
	}
	if len(rest) == 0 || hasFlag(c.Args, 's', "") {
		return c.Stdin
	}
	return ""
}

func moduleOf(args []string) []string {
	for i := 0; i < len(args) && isOption(args[i]) && args[i] != "-c"; i++ {
		switch args[i] {
		case "-m":
			return args[i+1:]
		case "-W", "-X":
			i++
		}
	}
	return nil
}

// Path is a file that a command names. Its Name has * for an unknown part, and ** for each entry of a folder.
type Path struct {
	Name string
	// Access is "read", "write", "delete" or, where the program's use of it is not known, "command".
	Access string
	// Recursive says that a deletion takes all that is below.
	Recursive bool
}

// Paths lists the files that c names.
func (c *Command) Paths() (paths []Path) {
	add := func(access string, recursive bool, words ...string) {
		for _, word := range words {
			if word != "" {
				paths = append(paths, Path{c.pathOf(word), access, recursive})
			}
		}
	}
	add("read", false, c.Reads...)
	add("write", false, c.Writes...)
	operands := operandsOf(c.Args)
	switch last := len(operands) - 1; {
	case c.wraps || c.Program == "echo" || c.Program == "printf":
	case c.Program == "rm" || c.Program == "rmdir" || c.Program == "shred" || c.Program == "unlink":
		add("delete", hasFlag(c.Args, 'r', "--recursive") || hasFlag(c.Args, 'R', ""), operands...)
	case c.Program == "tee" || c.Program == "touch":
		add("write", false, operands...)
	case (c.Program == "cp" || c.Program == "mv") && last > 0 && !hasFlag(c.Args, 't', ""):
		add("command", false, operands[:last]...)
		add("write", false, operands[last])
	case c.Program == "find" && last >= 0 && deletesAllItFinds(c.Args[1:]):
		add("delete", true, operands[0])
	default:
		for _, word := range c.Args {
			if _, after, found := strings.Cut(word, "="); found && !strings.Contains(word, "://") {
				word = after
			}
			// Words with spaces are messages and patterns far more often than paths.
			if word = strings.TrimPrefix(word, "@"); !strings.ContainsAny(word, " \n") && (strings.ContainsAny(word, "/~") || strings.HasPrefix(word, ".")) {
				add("command", false, word)
			}
		}
	}
	return paths
}

// deletesAllItFinds reports whether an expression for find deletes, with no test that picks among the files.
func deletesAllItFinds(expression []string) bool {
	return slices.Contains(expression, "-delete") && !slices.ContainsFunc(expression, func(word string) bool {
		return isOption(word) && !slices.Contains([]string{"-delete", "-depth", "-maxdepth", "-mindepth", "-type", "-xdev"}, word)
	})
}

var expansion = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{[^}]*\}|\$\([^)]*\)`) })

func (c *Command) pathOf(word string) string {
	parts := strings.Split(within(c.Folder, word), "/")
	for i, part := range parts {
		switch {
		case part == "*" && i == 0:
			parts[i] = "./**"
		case part == "*":
			parts[i] = "**"
		case part == "$(pwd)":
			parts[i] = "."
		case c.Shell && strings.Contains(part, "$"):
			parts[i] = expansion().ReplaceAllString(part, Hole)
		}
	}
	return Shown(strings.Join(parts, "/"))
}
