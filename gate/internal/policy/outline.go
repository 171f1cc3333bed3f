package policy

import (
	"reflect"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// outline says which parts of an input are present, and encodes each when it is first read.
type outline struct {
	input  reflect.Value
	filled []filledKind
}

type filledKind struct {
	part
	entries []part // of a map
}

type part struct {
	name  string
	value reflect.Value
	term  *ast.Term
}

func (p *part) encoded() *ast.Term {
	if p.term == nil {
		p.term = encode(p.value)
	}
	return p.term
}

func outlineOf(in *Input) *outline {
	o := &outline{input: reflect.ValueOf(in).Elem(), filled: make([]filledKind, 0, 8)}
	fields := InputFields()
	for i := range fields {
		kind := filledKind{part: part{name: fields[i].Name, value: o.input.FieldByIndex(fields[i].index)}}
		if isEmpty(kind.value) {
			continue
		}
		if kind.value.Kind() == reflect.Map {
			kind.entries = make([]part, 0, kind.value.Len())
			for entry := kind.value.MapRange(); entry.Next(); {
				kind.entries = append(kind.entries, part{name: entry.Key().String(), value: entry.Value()})
			}
		}
		o.filled = append(o.filled, kind)
	}
	return o
}

func (o *outline) find(kind string) *filledKind {
	for i := range o.filled {
		if o.filled[i].name == kind {
			return &o.filled[i]
		}
	}
	return nil
}

func (o *outline) has(read Read) bool {
	kind := o.find(read.Kind)
	if kind != nil && kind.value.Kind() == reflect.String {
		return read.covers(kind.value.String())
	}
	return kind != nil && (kind.entries == nil || slices.ContainsFunc(kind.entries, func(entry part) bool { return read.covers(entry.name) }))
}

// countFacts counts the facts that the tasks can ask for.
func (o *outline) countFacts(tasks []Task) int {
	count := 0
	for _, kind := range o.filled {
		for _, entry := range kind.entries {
			if slices.ContainsFunc(tasks, func(t Task) bool { return t.Reads.covers(kind.name, entry.name) }) {
				count += entry.value.Len()
			}
		}
		isFacts := kind.value.Kind() == reflect.Slice && kind.value.Type().Elem().Kind() == reflect.Struct
		if isFacts && slices.ContainsFunc(tasks, func(t Task) bool { _, found := t.Reads.find(kind.name); return found }) {
			count += kind.value.Len()
		}
	}
	return count
}

// encode builds the part of the input that reads covers.
func (o *outline) encode(reads Reads) *ast.Term {
	items := make([][2]*ast.Term, 0, len(reads))
	for _, f := range InputFields() {
		i, isRead := reads.find(f.Name)
		if !isRead {
			continue
		}
		switch kind := o.find(f.Name); {
		case kind == nil:
			items = append(items, ast.Item(f.key, encode(o.input.FieldByIndex(f.index))))
		case kind.entries == nil:
			items = append(items, ast.Item(f.key, kind.encoded()))
		default:
			items = append(items, ast.Item(f.key, kind.encodeEntries(reads[i])))
		}
	}
	return ast.ObjectTerm(items...)
}

func (k *filledKind) encodeEntries(read Read) *ast.Term {
	var items [][2]*ast.Term
	for i := range k.entries {
		if entry := &k.entries[i]; read.covers(entry.name) {
			items = append(items, ast.Item(encodeString(entry.name), entry.encoded()))
		}
	}
	return ast.ObjectTerm(items...)
}
