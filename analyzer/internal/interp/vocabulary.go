package interp

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/analyzer/internal/value"
)

// maxSources is how many bits a value.Taint has beside value.Passive.
const maxSources = 14

// Vocabulary is a policy's vocabulary, ready for use.
type Vocabulary struct {
	roles   map[string]role
	labels  []label
	sources []string // by bit, from the third
	texts   textLabels

	// modules gives, for each attribute that is named after a module of the vocabulary, that module.
	modules                map[string]string
	reexported, ubiquitous []string
}

// role is what a policy makes of one name.
type role struct {
	guarded    bool
	sink       bool
	followed   bool // as if it were guarded
	module     bool // followed as a whole
	hasGuarded bool // has a guarded name below it
	taint      value.Taint
	connects   string // its key in facts.Vocabulary.Connections
}

type label struct {
	name             string
	include, exclude []glob
	taint            value.Taint
}

type glob struct {
	pattern string
	literal string // a part that every match contains, to spare most paths the matching
}

// NewVocabulary prepares a vocabulary.
func NewVocabulary(words facts.Vocabulary) (*Vocabulary, error) {
	if len(words.Sources) > maxSources {
		return nil, fmt.Errorf("the vocabulary has %d sources; the limit is %d", len(words.Sources), maxSources)
	}
	v := &Vocabulary{roles: make(map[string]role, 2*len(words.Guarded)), sources: slices.Sorted(maps.Keys(words.Sources))}
	v.reexported, v.ubiquitous = words.Reexported, words.Ubiquitous
	v.mark(words.Guarded, func(r *role) { r.guarded = true })
	v.mark(words.Sinks, func(r *role) { r.guarded, r.sink = true, true })
	v.mark(words.Followed, func(r *role) { r.followed = true })
	v.mark(words.Modules, func(r *role) { r.module = true })
	v.mark(words.Inputs, func(r *role) { r.taint |= value.Outside })
	for _, source := range v.sources {
		v.mark(words.Sources[source], func(r *role) { r.taint |= v.taintOf(source) })
	}
	for _, form := range slices.Sorted(maps.Keys(words.Connections)) {
		v.mark(words.Connections[form], func(r *role) { r.connects = form })
	}
	if err := v.texts.add(words.Texts); err != nil {
		return nil, err
	}
	v.modules = map[string]string{}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(v.roles)), v.reexported) {
		if !strings.Contains(name, ".") {
			v.modules[name], v.modules["_"+name] = name, cmp.Or(v.modules["_"+name], name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(words.Paths)) {
		l := label{name: name, taint: v.taintOf(name)}
		for _, pattern := range words.Paths[name] {
			pattern, excluded := strings.CutPrefix(pattern, "!")
			switch {
			case !doublestar.ValidatePattern(pattern):
				return nil, fmt.Errorf("the vocabulary's path %q is not a valid glob", pattern)
			case excluded:
				l.exclude = append(l.exclude, newGlob(pattern))
			default:
				l.include = append(l.include, newGlob(pattern))
			}
		}
		v.labels = append(v.labels, l)
	}
	return v, nil
}

func (v *Vocabulary) mark(names []string, set func(*role)) {
	for _, name := range names {
		r := v.roles[name]
		set(&r)
		v.roles[name] = r
		for parent := parentName(name); parent != ""; parent = parentName(parent) {
			r = v.roles[parent]
			r.hasGuarded = true
			v.roles[parent] = r
		}
	}
}

func parentName(name string) string {
	return name[:max(strings.LastIndexByte(name, '.'), 0)]
}

func (v *Vocabulary) taintOf(source string) value.Taint {
	if bit, found := slices.BinarySearch(v.sources, source); found {
		return value.Outside << (bit + 1)
	}
	return 0
}

// labelsOf lists the sources in a taint.
func (v *Vocabulary) labelsOf(taint value.Taint) (labels []string) {
	if taint&value.Loaded != 0 {
		labels = append(labels, "file")
	}
	if taint&value.Outside != 0 {
		labels = append(labels, "outside")
	}
	for bit, source := range v.sources {
		if taint&(value.Outside<<(bit+1)) != 0 {
			labels = append(labels, source)
		}
	}
	return labels
}

func newGlob(pattern string) glob {
	literal := strings.TrimPrefix(pattern, "**/")
	if end := strings.IndexAny(literal, `*?[{\`); end >= 0 {
		literal = literal[:end]
	}
	return glob{pattern, strings.TrimSuffix(literal, "/")}
}

func (l *label) matches(path string) bool {
	matches := func(g glob) bool {
		return strings.Contains(path, g.literal) && doublestar.MatchUnvalidated(g.pattern, path)
	}
	return slices.ContainsFunc(l.include, matches) && !slices.ContainsFunc(l.exclude, matches)
}
