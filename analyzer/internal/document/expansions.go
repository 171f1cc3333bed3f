package document

import (
	"iter"
	"strings"
	"unicode"
)

// expansions yields the {expressions} and $names that IPython evaluates in line[start:].
func expansions(line string, start int) iter.Seq[*excerpt] {
	return func(yield func(*excerpt) bool) {
		for i := start; i < len(line); {
			var found *excerpt
			switch c := line[i]; {
			case c != '{' && c != '$':
				i++
			case i+1 < len(line) && line[i+1] == c:
				i += 2
			case c == '{':
				found, i = field(line, i+1)
			default:
				end := len(line) - len(strings.TrimLeftFunc(line[i+1:], isDottedName))
				found, i = new(excerpt).take(line, i+1, end), end
			}
			if found != nil && !yield(found) {
				return
			}
		}
	}
}

func isDottedName(r rune) bool {
	return r == '.' || r == '_' || unicode.IsLetter(r) || unicode.IsNumber(r)
}

// field splits {name!conversion:spec} as str.format does, and returns the offset after it.
// IPython evaluates name:spec, so that slices work. After a malformed field it evaluates nothing.
func field(line string, start int) (*excerpt, int) {
	i := start
	for ; i < len(line) && !strings.ContainsRune("{}:!", rune(line[i])); i++ {
		if line[i] == '[' {
			size := strings.IndexByte(line[i:], ']')
			if size < 0 {
				return nil, len(line)
			}
			i += size
		}
	}
	e := new(excerpt).take(line, start, i)
	if i < len(line) && line[i] == '!' {
		i += len("!r")
	}
	spec := i
	for depth := 1; i < len(line); i++ {
		switch line[i] {
		case '{':
			depth++
		case '}':
			depth--
		}
		if depth == 0 {
			if line[spec:i] != ":" {
				e.take(line, spec, i)
			}
			return e, i + 1
		}
	}
	return nil, len(line)
}
