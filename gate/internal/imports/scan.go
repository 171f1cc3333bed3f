package imports

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

// Mention is a module that a source seems to import.
type Mention struct {
	// Name is as Find takes it.
	Name string
	// Lazy says that the import is indented, and so may run later than the module's top level.
	Lazy bool
}

// maxName bounds a dotted name, each package of which is a mention.
const maxName = 1024

// Scan lists what Python source imports, without parsing it: each package on the way, and "a.b" for
// "from a import b". It is only good for putting files in order, since it may take text in a string for an import.
func Scan(code []byte) []Mention {
	const keyword = "import"
	var mentions []Mention
	// Looking back no further than to the last keyword keeps the time linear.
	for rest, floor := scanner(code), 0; ; {
		i := bytes.Index(rest, []byte(keyword))
		if i < 0 {
			return mentions
		}
		before := code[floor : len(code)-len(rest)+i]
		switch rest = rest[i+len(keyword):]; {
		case rest.take("_module(") || rest.take("__("):
			if rest.skipBlanks(true); rest.take(`"`) || rest.take(`'`) {
				mentions = withPackages(mentions, rest.name(), true)
			}
		case len(rest) > 0 && !isNamePart(rest[0]):
			mentions = withStatement(mentions, before, &rest)
			floor = len(code) - len(rest)
		}
	}
}

// withStatement adds the mentions of the statement, if it is one, whose "import" stands between before and after.
func withStatement(mentions []Mention, before []byte, after *scanner) []Mention {
	statement, lazy := statementStart(before)
	if len(statement) == 0 {
		for _, name := range after.names() {
			mentions = withPackages(mentions, name, lazy)
		}
	} else if statement.take("from") {
		statement.skipBlanks(false)
		module := statement.name()
		if statement.skipBlanks(false); module != "" && len(statement) == 0 {
			mentions = withPackages(mentions, module, lazy)
			for _, name := range after.names() {
				mentions = append(mentions, Mention{strings.TrimSuffix(module, ".") + "." + name, lazy})
			}
		}
	}
	return mentions
}

// statementStart returns the part of the last statement that text holds.
func statementStart(text []byte) (_ scanner, indented bool) {
	start := len(text)
	for start > 0 && (!strings.ContainsRune("\n\r;:", rune(text[start-1])) || isContinuation(text[:start])) {
		start--
	}
	statement := scanner(bytes.TrimPrefix(text[start:], []byte("\ufeff")))
	indented = len(statement) > 0 && statement[0] <= ' '
	statement.skipBlanks(false)
	if statement.take("lazy ") {
		indented = true
	}
	return statement, indented
}

func isContinuation(text []byte) bool {
	return bytes.HasSuffix(bytes.TrimSuffix(bytes.TrimSuffix(text, []byte("\n")), []byte("\r")), []byte(`\`))
}

func withPackages(mentions []Mention, name string, lazy bool) []Mention {
	for i := len(name) - len(strings.TrimLeft(name, ".")); i < len(name); i++ {
		if name[i] == '.' {
			mentions = append(mentions, Mention{name[:i], lazy})
		}
	}
	if name != "" {
		mentions = append(mentions, Mention{name, lazy})
	}
	return mentions
}

// scanner is the text that is still to be read.
type scanner []byte

func (s *scanner) take(prefix string) bool {
	rest, found := bytes.CutPrefix(*s, []byte(prefix))
	*s = rest
	return found
}

// skipBlanks passes line ends and comments too, if the text is in brackets.
func (s *scanner) skipBlanks(bracketed bool) {
	for {
		switch {
		case s.take(" ") || s.take("\t") || s.take("\\\r\n") || s.take("\\\n"):
		case bracketed && (s.take("\n") || s.take("\r")):
		case bracketed && s.take("#"):
			_, *s, _ = bytes.Cut(*s, []byte("\n"))
		default:
			return
		}
	}
}

// name reads a dotted name.
func (s *scanner) name() string {
	size := 0
	for size < min(len(*s), maxName) && (isNamePart((*s)[size]) || (*s)[size] == '.') {
		size++
	}
	name := string((*s)[:size])
	*s = (*s)[size:]
	return name
}

// names reads "a, b.c as d", in parentheses or not.
func (s *scanner) names() (names []string) {
	s.skipBlanks(false)
	bracketed := s.take("(")
	for more := true; more; more = s.take(",") {
		s.skipBlanks(bracketed)
		if name := s.name(); name != "" {
			names = append(names, name)
		}
		if s.skipBlanks(bracketed); s.take("as") {
			s.skipBlanks(bracketed)
			s.name()
			s.skipBlanks(bracketed)
		}
	}
	return names
}

func isNamePart(c byte) bool {
	return c >= utf8.RuneSelf || c == '_' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}
