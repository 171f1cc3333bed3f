// Package resolve works out what the names of a program may refer to.
package resolve

import (
	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/analyzer/internal/document"
)

// Options mirrors analyzer.Options.
type Options struct {
	Vocabulary *Vocabulary
	Wanted     func(kind, key string) bool
	Prior      *Names
	Local      func(module string, at facts.Place) *Names
	KeepNames  bool
	Trusted    bool
}

// Vocabulary is a policy's vocabulary, ready for use.
type Vocabulary struct{}

// NewVocabulary prepares a vocabulary.
func NewVocabulary(facts.Vocabulary) (*Vocabulary, error) { return &Vocabulary{}, nil }

// Names is what a source leaves bound.
type Names struct{}

// Partial returns the names as they may stand if the source stopped part of the way through.
func (n *Names) Partial() *Names { return n }

// Run reports the units that could not be read.
func Run(units []document.Unit, _ Options) (*facts.Facts, *Names) {
	found := &facts.Facts{Errors: map[string][]facts.Error{}}
	for _, unit := range units {
		if unit.Err != nil {
			line, column := unit.File.Position(unit.Err.Start)
			at := facts.Place{Cell: unit.Cell, Line: line, Column: column, EndLine: line, EndColumn: column + 1}
			found.Errors["syntax"] = append(found.Errors["syntax"], facts.Error{At: at, Message: unit.Err.Message})
		}
	}
	return found, &Names{}
}
