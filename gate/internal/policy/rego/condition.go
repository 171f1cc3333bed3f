package rego

import (
	"reflect"
	"slices"

	"github.com/gate/gate/gate/internal/policy"
)

func allOf(conditions ...policy.Condition) policy.Condition {
	var parts []policy.Condition
	for _, c := range conditions {
		switch {
		case c.All != nil:
			parts = appendNew(parts, c.All...)
		case !c.Always():
			parts = appendNew(parts, c)
		}
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return policy.Condition{All: parts}
}

// anyOf of nothing always holds, which is the safe answer.
func anyOf(conditions ...policy.Condition) policy.Condition {
	var parts []policy.Condition
	for _, c := range conditions {
		switch {
		case c.Always():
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
	return policy.Condition{Any: parts}
}

func appendNew(list []policy.Condition, more ...policy.Condition) []policy.Condition {
	for _, c := range more {
		if !slices.ContainsFunc(list, func(old policy.Condition) bool { return reflect.DeepEqual(old, c) }) {
			list = append(list, c)
		}
	}
	return list
}
