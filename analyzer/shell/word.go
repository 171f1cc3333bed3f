package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// The characters that a backslash escapes. Outside quotes it escapes any.
const (
	escapedBare     = ""
	escapedQuoted   = "$`\"\\"
	escapedDocument = "$`\\"
)

// word returns a word without its quotes, and reads the commands that are substituted in it.
func (r *reader) word(word *syntax.Word, outer Command) string {
	if word == nil {
		return ""
	}
	return r.parts(word.Parts, escapedBare, outer)
}

// document returns a here-document, which is expanded unless its delimiter is quoted.
func (r *reader) document(redirection *syntax.Redirect, outer Command) string {
	if redirection.Hdoc == nil {
		return ""
	}
	text := redirection.Hdoc.Lit()
	if delimiter := redirection.Word.Lit(); delimiter != "" && !strings.Contains(delimiter, `\`) {
		text = r.parts(redirection.Hdoc.Parts, escapedDocument, outer)
	}
	if redirection.Op != syntax.DashHdoc {
		return text
	}
	var stripped strings.Builder
	for line := range strings.Lines(text) {
		stripped.WriteString(strings.TrimLeft(line, "\t"))
	}
	return stripped.String()
}

func (r *reader) parts(parts []syntax.WordPart, escaped string, outer Command) string {
	var text strings.Builder
	for _, part := range parts {
		if text.Len() > maxText {
			return Hole
		}
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(unescape(part.Value, escaped))
		case *syntax.SglQuoted:
			if part.Dollar && strings.Contains(part.Value, `\`) {
				text.WriteString(withoutEscapes(part.Value))
			} else {
				text.WriteString(part.Value)
			}
		case *syntax.DblQuoted:
			text.WriteString(r.parts(part.Parts, escapedQuoted, outer))
		case *syntax.ParamExp:
			r.inside(part, outer)
			text.WriteString(r.parameter(part))
		case *syntax.CmdSubst, *syntax.ProcSubst:
			text.WriteString(r.substitution(part, outer))
		default:
			r.inside(part, outer)
			text.WriteString(Hole)
		}
	}
	return text.String()
}

// withoutEscapes reads the text of $'...'. One with an escape beyond the common ones is not known.
func withoutEscapes(quoted string) string {
	const backslash = "\x00"
	text := strings.NewReplacer(`\\`, backslash, `\n`, "\n", `\t`, "\t", `\'`, "'", `\"`, `"`).Replace(quoted)
	if strings.Contains(text, `\`) {
		return Hole
	}
	return strings.ReplaceAll(text, backslash, `\`)
}

func unescape(literal, escaped string) string {
	var text strings.Builder
	for {
		before, after, found := strings.Cut(literal, `\`)
		if !found || after == "" {
			return text.String() + literal
		}
		if text.WriteString(before); escaped != escapedBare && !strings.Contains(escaped, after[:1]) {
			text.WriteByte('\\')
		}
		text.WriteByte(after[0])
		literal = after[1:]
	}
}

// substitution is named after its first program, which is where its text comes from.
func (r *reader) substitution(part syntax.Node, outer Command) string {
	first, folder := len(r.found), r.folder
	r.inside(part, outer)
	r.folder = folder
	for _, c := range r.found[first:] {
		if !c.wraps {
			return "$(" + c.Program + ")"
		}
	}
	return Hole
}

func (r *reader) parameter(p *syntax.ParamExp) string {
	if p.Param == nil || p.Exp != nil || p.Repl != nil || p.Slice != nil || p.Index != nil || p.Length || p.Excl {
		return Hole
	}
	switch held, isSet := r.variables[p.Param.Value]; {
	case isSet:
		return held
	case r.literal:
		return "$" + p.Param.Value
	case p.Param.Value == "HOME":
		return "~"
	case p.Param.Value == "PWD":
		return "."
	case r.strict:
		return Hole
	}
	return "${" + p.Param.Value + "}"
}

func (r *reader) assign(assignment *syntax.Assign, outer Command) {
	held := r.word(assignment.Value, outer)
	if assignment.Array != nil {
		r.inside(assignment.Array, outer)
	}
	if assignment.Name == nil || assignment.Naked {
		return
	}
	if assignment.Append || assignment.Array != nil || len(held) > maxVariable {
		held = Hole
	}
	r.set(assignment.Name.Value, held)
}

func (r *reader) set(name, held string) {
	if r.variables == nil {
		r.variables = map[string]string{}
	}
	r.variables[name] = held
}

func isOption(word string) bool { return len(word) > 1 && word[0] == '-' }

func operandsOf(args []string) []string { return slices.DeleteFunc(slices.Clone(args), isOption) }

// hasFlag reports whether args have a short option, by itself or among others, or the long one.
func hasFlag(args []string, short byte, long string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		return isOption(arg) && (arg == long || arg[1] != '-' && strings.IndexByte(arg, short) > 0)
	})
}
