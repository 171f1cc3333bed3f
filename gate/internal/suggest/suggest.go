// Package suggest words the error for a mistyped name.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxCompared bounds the work on a name that is far longer than any known one.
const maxCompared = 64

// Nearest returns the known name that takes the fewest edits to reach from name. The rest of one that starts with it is one edit.
func Nearest(name string, known []string) string {
	name = strings.ToLower(name[:min(len(name), maxCompared)])
	nearest, least := "", 0
	for _, candidate := range known {
		distance := levenshtein.ComputeDistance(name, strings.ToLower(candidate))
		if strings.HasPrefix(strings.ToLower(candidate), name) {
			distance = min(distance, 1)
		}
		if nearest == "" || distance < least {
			nearest, least = candidate, distance
		}
	}
	return nearest
}

// Unknown says that name is not a known thing, and offers the nearest that is.
func Unknown(thing, name string, known []string) error {
	return fmt.Errorf("unknown %s %q; did you mean %q?", thing, name, Nearest(name, known))
}
