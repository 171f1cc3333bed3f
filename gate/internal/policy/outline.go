package policy

import (
	"reflect"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// outline says which parts of an input are present.
type outline struct {
	input  reflect.Value
	filled []filledKind
}

type filledKind struct {
	name  string
	value reflect.Value
	keys  []string // of a map
}

func outlineOf(in *Input) *outline {
	o := &outline{input: reflect.ValueOf(in).Elem(), filled: make([]filledKind, 0, 8)}
	fields := inputFields()
	for i := range fields {
		kind := filledKind{name: fields[i].name, value: o.input.FieldByIndex(fields[i].index)}
		if isEmpty(kind.value) {
			continue
		}
		if kind.value.Kind() == reflect.Map {
			kind.keys = make([]string, 0, kind.value.Len())
			for key := range kind.value.Seq() {
				kind.keys = append(kind.keys, key.String())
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
	return kind != nil && (kind.keys == nil || slices.ContainsFunc(kind.keys, read.covers))
}

func readsKind(tasks []task, kind string) bool {
	return slices.ContainsFunc(tasks, func(t task) bool { _, found := t.reads.find(kind); return found })
}

// entriesRead visits the entries of a map that any of the tasks can ask for.
func (k *filledKind) entriesRead(tasks []task, visit func(key string, facts reflect.Value)) {
	for _, key := range k.keys {
		if slices.ContainsFunc(tasks, func(t task) bool { return t.reads.covers(k.name, key) }) {
			visit(key, k.value.MapIndex(reflect.ValueOf(key)))
		}
	}
}

// countFacts counts the facts that encode would build.
func (o *outline) countFacts(tasks []task) int {
	count := 0
	for i := range o.filled {
		kind := &o.filled[i]
		kind.entriesRead(tasks, func(_ string, facts reflect.Value) { count += facts.Len() })
		isFacts := kind.value.Kind() == reflect.Slice && kind.value.Type().Elem().Kind() == reflect.Struct
		if isFacts && readsKind(tasks, kind.name) {
			count += kind.value.Len()
		}
	}
	return count
}

// encode builds the part of the input that any of the tasks can ask for.
func (o *outline) encode(tasks []task) *ast.Term {
	var items [][2]*ast.Term
	for _, f := range inputFields() {
		if !readsKind(tasks, f.name) {
			continue
		}
		kind := o.find(f.name)
		if kind == nil || kind.keys == nil {
			items = append(items, ast.Item(f.key, encode(o.input.FieldByIndex(f.index))))
			continue
		}
		var entries [][2]*ast.Term
		kind.entriesRead(tasks, func(key string, facts reflect.Value) {
			entries = append(entries, ast.Item(encodeString(key), encode(facts)))
		})
		items = append(items, ast.Item(f.key, ast.ObjectTerm(entries...)))
	}
	return ast.ObjectTerm(items...)
}
