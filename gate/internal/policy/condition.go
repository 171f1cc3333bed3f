package policy

import (
	"reflect"
	"slices"
)

// Condition is a test of which parts of the input are present. At most one of its fields is
// set, and the zero value always holds.
type Condition struct {
	// Has holds when the field is not empty or, given keys, has one of them.
	Has Read
	All []Condition
	Any []Condition
}

func (c *Condition) always() bool {
	return c.Has.Kind == "" && c.All == nil && c.Any == nil
}

func (c *Condition) holds(has func(Read) bool) bool {
	if c.Has.Kind != "" {
		return has(c.Has)
	}
	for i := range c.Any {
		if c.Any[i].holds(has) {
			return true
		}
	}
	for i := range c.All {
		if !c.All[i].holds(has) {
			return false
		}
	}
	return c.Any == nil
}

func allOf(conditions ...Condition) Condition {
	var parts []Condition
	for _, c := range conditions {
		switch {
		case c.All != nil:
			parts = appendNew(parts, c.All...)
		case !c.always():
			parts = appendNew(parts, c)
		}
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return Condition{All: parts}
}

// anyOf of nothing always holds, which is the safe answer.
func anyOf(conditions ...Condition) Condition {
	var parts []Condition
	for _, c := range conditions {
		switch {
		case c.always():
			return c
		case c.Any != nil:
			parts = appendNew(parts, c.Any...)
		default:
			parts = appendNew(parts, c)
		}
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return Condition{Any: parts}
}

func appendNew(list []Condition, more ...Condition) []Condition {
	for _, c := range more {
		if !slices.ContainsFunc(list, func(old Condition) bool { return reflect.DeepEqual(old, c) }) {
			list = append(list, c)
		}
	}
	return list
}
