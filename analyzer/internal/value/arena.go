package value

import "github.com/gate/gate/analyzer/internal/slab"

// An Arena holds the values of one analysis. A value that is made from others goes into their
// arena, so that few operations need to be told of one. The nil Arena is the ordinary heap.
type Arena struct {
	values    slab.Slab[Value]
	lists     slab.Slab[*Value]
	made      int
	smallInts *[17]Value
}

// maxMade bounds an arena, in which dead values stay until the analysis ends.
const maxMade = 1 << 16

// New returns a value of a kind, for the caller to fill in.
func (a *Arena) New(kind Kind) *Value {
	if a == nil || a.made >= maxMade {
		return &Value{Kind: kind}
	}
	a.made++
	v := a.values.New()
	v.Kind, v.arena = kind, a
	return v
}

// Referring returns a value of a kind with its Ref set.
func (a *Arena) Referring(kind Kind, ref any) *Value {
	v := a.New(kind)
	v.Ref = ref
	return v
}

func (a *Arena) copyOf(v *Value) *Value {
	copied := a.New(v.Kind)
	arena := copied.arena
	*copied = *v
	copied.arena = arena
	return copied
}

func (a *Arena) clone(items []*Value) []*Value {
	if a == nil || a.made >= maxMade {
		return append([]*Value(nil), items...)
	}
	a.made += len(items) / 16
	return a.lists.Clone(items)
}

// Reset ends the life of every value in the arena.
func (a *Arena) Reset() {
	a.values.Reset()
	a.lists.Reset()
	a.made = 0
}

func arenaOf(parts ...*Value) *Arena {
	for _, part := range parts {
		if part != nil && part.arena != nil {
			return part.arena
		}
	}
	return nil
}

// Detached returns a number or text that may outlive its arena.
func (v *Value) Detached() *Value {
	return &Value{Kind: v.Kind, Flags: v.Flags, Taint: v.Taint, Num: v.Num, Size: v.Size, Text: v.Text, Ref: v.Ref}
}
