// Package pattern keeps the compiling of regular expressions out of gate's start.
package pattern

import (
	"regexp"
	"sync"
)

// Lazy compiles expression at its first use.
func Lazy(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
