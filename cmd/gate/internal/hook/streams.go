package hook

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// input returns what the command reads on its standard input, or false if that is not known.
func (s step) input() (string, bool) {
	switch {
	case len(s.Reads) > 0:
		return s.joined(s.Reads[:1])
	case s.Stdin != "" || len(s.Piped) == 0:
		return s.Stdin, true
	}
	last := len(s.earlier) - 1 - len(s.Via)
	if last < 0 || s.earlier[last].Program != s.Piped[len(s.Piped)-1] {
		return "", false
	}
	return step{s.earlier[last], s.finder, s.earlier[:last]}.output()
}

// output returns what the command prints, or false if that is not known.
func (s step) output() (string, bool) {
	unescape := strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\t`, "\t").Replace
	switch files := s.operands(); {
	case s.Program == "echo" && len(s.Args) > 0 && s.Args[0] == "-e":
		return unescape(strings.Join(s.Args[1:], " ")) + "\n", true
	case s.Program == "echo" && len(s.Args) > 0 && s.Args[0] == "-n":
		return strings.Join(s.Args[1:], " "), true
	case s.Program == "echo":
		return strings.Join(s.Args, " ") + "\n", true
	case s.Program == "printf" && len(s.Args) == 1:
		return strings.ReplaceAll(unescape(s.Args[0]), "%%", "%"), true
	case s.Program == "printf" && len(s.Args) > 1 && (s.Args[0] == "%s" || s.Args[0] == `%s\n`):
		end := unescape(s.Args[0][len("%s"):])
		return strings.Join(s.Args[1:], end) + end, true
	case s.Program == "tee" || s.Program == "cat" && len(s.Args) == 0:
		return s.input()
	case s.Program == "cat" && len(files) == len(s.Args):
		return s.joined(files)
	}
	return "", false
}

func (s step) operands() []string {
	return slices.DeleteFunc(slices.Clone(s.Args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
}

// joined returns the content of files, one after another.
func (s step) joined(words []string) (string, bool) {
	var text strings.Builder
	for _, word := range words {
		path, known := s.path(word)
		content, err := s.content(path)
		if !known || err != nil || text.Len() > maxEvent {
			return "", false
		}
		text.Write(content)
	}
	return text.String(), true
}

// writes notes the files that the command writes, with their content where it is known.
func (s step) writes() error {
	files := s.operands()
	switch {
	case s.Program == "apply_patch":
		text, _ := s.input()
		return s.patch(arguments{Command: text + strings.Join(s.Args, "\n")})
	case (s.Program == "cp" || s.Program == "mv") && len(files) == 2:
		// A copy is no new code, but a later step may run it.
		to, _ := s.path(files[1])
		if info, err := os.Stat(to); err == nil && info.IsDir() {
			to = filepath.Join(to, filepath.Base(files[0]))
		}
		text, known := s.joined(files[:1])
		if s.written[to] = []byte(text); !known {
			s.written[to] = nil
		}
	case s.Program == "curl" || s.Program == "wget" || s.editsInPlace():
		for _, file := range files {
			path, _ := s.path(file)
			s.written[path] = nil
		}
	case s.Program == "tee":
		for _, file := range files {
			if err := s.redirect(file, slices.Contains(s.Args, "-a") || slices.Contains(s.Args, "--append")); err != nil {
				return err
			}
		}
	}
	if s.Stdout == "" {
		return nil
	}
	return s.redirect(s.Stdout, s.Appends)
}

func (s step) editsInPlace() bool {
	return (s.Program == "sed" || s.Program == "perl") && slices.ContainsFunc(s.Args, regexp.MustCompile(`^(-[a-zA-Z]{0,2}i|--in-place)`).MatchString)
}

func (s step) redirect(word string, appends bool) error {
	path, _ := s.path(word)
	text, known := s.output()
	switch {
	case !known:
		s.written[path] = nil
	case !appends:
		s.store(path, text, nil)
	default:
		if code, isWritten := s.written[path]; code != nil || !isWritten {
			return s.change(path, path, func(before string) (string, bool) { return before + text, true })
		}
	}
	return nil
}
