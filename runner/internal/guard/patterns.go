package guard

import (
	"path"
	"strings"
)

// patterns is a list of [Rules] patterns, indexed because it is asked about every file that a program opens.
type patterns struct {
	byFirst map[string][]pattern
	globs   []pattern
}

type pattern struct {
	parts  []string
	folder bool
}

const wildcards = `*?[\`

func compile(texts ...string) patterns {
	all := patterns{byFirst: map[string][]pattern{}}
	for _, text := range texts {
		text, folder := strings.CutSuffix(strings.ToLower(text), "/")
		p := pattern{strings.Split(text, "/"), folder}
		if first := p.parts[0]; strings.ContainsAny(first, wildcards) {
			all.globs = append(all.globs, p)
		} else {
			all.byFirst[first] = append(all.byFirst[first], p)
		}
	}
	return all
}

// match reports whether a pattern covers the file.
func (all patterns) match(name string) bool {
	return all.find(name, func(p pattern, left int) bool { return p.folder && left > 0 || !p.folder && left == 0 })
}

// leadsTo reports whether a covered file could lie below name, if name were a link to a folder.
func (all patterns) leadsTo(name string) bool {
	return all.find(name, func(p pattern, left int) bool { return left < 0 || p.folder && left == 0 })
}

// find lays each pattern over each component of name. Where they agree as far as both go, it asks fits, with the number
// of name's components that are left over; that is negative if the pattern is the longer.
func (all patterns) find(name string, fits func(p pattern, left int) bool) bool {
	for parts := strings.Split(strings.ToLower(name), "/"); len(parts) > 0; parts = parts[1:] {
		for _, candidates := range [][]pattern{all.byFirst[parts[0]], all.globs} {
			for _, p := range candidates {
				if fits(p, len(parts)-len(p.parts)) && p.agrees(parts) {
					return true
				}
			}
		}
	}
	return false
}

func (p pattern) agrees(parts []string) bool {
	for i := range min(len(parts), len(p.parts)) {
		if matched, _ := path.Match(p.parts[i], parts[i]); !matched {
			return false
		}
	}
	return true
}
