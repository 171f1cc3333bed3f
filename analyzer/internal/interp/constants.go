package interp

import (
	"fmt"
	"maps"
	"regexp"
	regexpsyntax "regexp/syntax"
	"slices"
	"strings"
	"sync"

	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/analyzer/internal/library"
	"github.com/gate/gate/analyzer/internal/report"
	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

// isConstant reports whether v is known in full, or is a name such as ssl.CERT_NONE.
func isConstant(v *value.Value) bool {
	return v != nil && (v.Flags&value.Exact != 0 || v.Kind == value.Name)
}

// noteConstant records that a value is given to a name.
func (w *walker) noteConstant(fact facts.Constant, node syntax.Expr, v *value.Value) {
	if !isConstant(v) {
		return
	}
	if w.report.Wants("constants", fact.Name) {
		w.recordConstant(&w.report.Facts.Constants, "constants", fact.Name, fact, node, v)
	}
	if v.IsText() && syntax.IsLiteral(node) {
		w.noteLiteral(fact, node, v.Kind, v.Text)
	}
}

func (w *walker) noteLiteral(fact facts.Constant, node syntax.Expr, kind value.Kind, text string) {
	rest := fact.Name
	for i := 0; i < 2 && rest != ""; i++ {
		var word string
		if rest, word = cutLastWord(rest); w.report.Wants("literals", word) {
			w.recordConstant(&w.report.Facts.Literals, "literals", word, fact, node, w.calc.Text(kind, text))
		}
	}
}

// cutLastWord splits a name in any style, such as DB_PASSWORD_2, dbPassword or X-Api-Key. The word is in lower case.
func cutLastWord(name string) (rest, word string) {
	isLower := func(i int) bool { return 'a' <= name[i] && name[i] <= 'z' }
	isUpper := func(i int) bool { return 'A' <= name[i] && name[i] <= 'Z' }
	end := len(name)
	for end > 0 && !isLower(end-1) && !isUpper(end-1) {
		end--
	}
	start := end
	for start > 0 && isLower(start-1) {
		start--
	}
	for inCapitals := start == end; start > 0 && isUpper(start-1); {
		if start--; !inCapitals {
			break
		}
	}
	return name[:start], strings.ToLower(name[start:end])
}

func (w *walker) recordConstant(table *map[string][]facts.Constant, kind, key string, fact facts.Constant, node syntax.Expr, v *value.Value) {
	var ok bool
	at := w.report.Site(node)
	fact.Name, fact.Value = report.Shown(fact.Name), w.describe(at, node, v)
	if fact.At, ok = w.report.Admit(kind, key, at, fact.Name+digest(fact.Value)); ok {
		report.Add(table, report.Shown(key), fact)
	}
}

func (w *walker) noteAssigned(target, source syntax.Expr, held *value.Value) {
	if name, form := nameOf(target); name != "" {
		w.noteConstant(facts.Constant{Name: name, Form: form}, source, held)
		return
	}
	targets, isTuple := target.(*syntax.Tuple)
	if sources, ok := source.(*syntax.Tuple); ok && isTuple && len(sources.Elts) == len(targets.Elts) && len(held.Items) == len(targets.Elts) {
		for i, each := range targets.Elts {
			w.noteAssigned(each, sources.Elts[i], held.Items[i])
		}
	}
}

func (w *walker) noteFallback(target, source syntax.Expr) {
	if text := fallbackOf(source); text != nil {
		name, _ := nameOf(target)
		w.noteLiteral(facts.Constant{Name: name, Form: "default"}, text, value.Text, string(text.S))
	}
}

// fallbackOf returns the text in `setting or "text"`, `Field(default="text")` and `SecretStr("text")`, or nil.
func fallbackOf(e syntax.Expr) (text *syntax.Str) {
	switch e := e.(type) {
	case *syntax.BoolOp:
		text, _ = e.Values[len(e.Values)-1].(*syntax.Str)
	case *syntax.Call:
		if maker, _ := nameOf(e.Func); len(e.Args) > 0 && (maker == "Field" || maker == "SecretStr") {
			text, _ = e.Args[0].(*syntax.Str)
		}
		for _, keyword := range e.Keywords {
			if keyword.Arg == "default" && len(e.Args) == 0 {
				text, _ = keyword.Value.(*syntax.Str)
			}
		}
	}
	return text
}

// nameOf returns the name of a variable, an attribute or an entry, and which it is.
func nameOf(e syntax.Expr) (name, form string) {
	switch e := e.(type) {
	case *syntax.Name:
		return string(e.Id), "variable"
	case *syntax.Attribute:
		return string(e.Attr), "attribute"
	case *syntax.Subscript:
		if key, isText := e.Slice.(*syntax.Str); isText {
			return string(key.S), "entry"
		}
	}
	return "", ""
}

func (w *walker) noteCompared(left syntax.Expr, right *syntax.Str) {
	name, _ := nameOf(left)
	w.noteLiteral(facts.Constant{Name: name, Form: "comparison"}, right, value.Text, string(right.S))
}

func (c *call) noteKeyword(keyword *syntax.Keyword, v *value.Value, callee *symbol) {
	fact := facts.Constant{Name: string(keyword.Arg), Form: "keyword", Owner: c.Method}
	if callee != nil {
		fact.Owner = callee.name
	}
	c.w.noteConstant(fact, keyword.Value, v)
}

// NoteDefault records the value that stands in for a missing entry.
func (c *call) NoteDefault(key string, given library.Argument) {
	if given.Node != nil {
		c.w.noteConstant(facts.Constant{Name: key, Form: "default"}, given.Node, given.Value)
	}
}

// noteLabelled records a literal under each label that the vocabulary gives it.
func (w *walker) noteLabelled(node *syntax.Str, v *value.Value) {
	text := strings.TrimLeft(v.Text, "\n") // as after three quotes
	if len(text) < minTextPrefix {
		return
	}
	for _, each := range w.Vocabulary.texts[text[0]] {
		if strings.HasPrefix(text, each.prefix) && each.expression().MatchString(text[:min(len(text), report.MaxShownText)]) && w.report.Wants("literals", each.label) {
			w.recordConstant(&w.report.Facts.Literals, "literals", each.label, facts.Constant{Form: "text"}, node, v)
		}
	}
}

const minTextPrefix = 2

// textLabels holds the vocabulary's expressions by their first byte, so that nearly every literal is spared them all.
type textLabels [256][]textLabel

type textLabel struct {
	label, prefix string
	expression    func() *regexp.Regexp
}

func (t *textLabels) add(labels map[string][]string) error {
	for _, label := range slices.Sorted(maps.Keys(labels)) {
		for _, pattern := range labels[label] {
			parsed, err := regexpsyntax.Parse(pattern, regexpsyntax.Perl)
			if err != nil {
				return fmt.Errorf("the vocabulary's text %q: %w", pattern, err)
			}
			if parsed.Op == regexpsyntax.OpConcat {
				parsed = parsed.Sub[0]
			}
			prefix := string(parsed.Rune)
			if parsed.Op != regexpsyntax.OpLiteral || parsed.Flags&regexpsyntax.FoldCase != 0 || len(prefix) < minTextPrefix {
				return fmt.Errorf("the vocabulary's text %q does not begin with %d plain characters", pattern, minTextPrefix)
			}
			compile := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^(?:" + pattern + ")") })
			t[prefix[0]] = append(t[prefix[0]], textLabel{label, prefix, compile})
		}
	}
	return nil
}
