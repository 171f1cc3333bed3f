// Package analyzer turns Python source into facts. It judges nothing: which
// names matter reaches it as a Vocabulary, and what the facts mean is up to a policy.
package analyzer

import (
	"bytes"

	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/analyzer/internal/document"
	"github.com/gate/gate/analyzer/internal/resolve"
	"github.com/gate/gate/analyzer/internal/source"
)

// Facts is what a policy sees of a source.
type Facts = facts.Facts

// Format is a kind of source.
type Format = document.Format

// The formats that Analyze reads.
const (
	Python   = document.Python
	Notebook = document.Notebook
	Markdown = document.Markdown
)

// MaxSourceSize is the most Python that is read from one source, in bytes.
const MaxSourceSize = source.MaxSize

// Source is something to analyse.
type Source struct {
	Format Format
	Bytes  []byte
	// Decoded says that Bytes is UTF-8 text, in which a coding line is only a comment.
	Decoded bool
	// Trusted marks a prelude: later sources that continue from its Names are not
	// charged with what its functions do.
	Trusted bool
	// Shared spares a copy of Bytes. They must then stay unchanged while any text from the analysis is in use.
	Shared bool
}

// Vocabulary is a policy's vocabulary, ready for use. It is safe for concurrent use.
type Vocabulary = resolve.Vocabulary

// NewVocabulary prepares a policy's vocabulary, or says what is wrong with it.
func NewVocabulary(words facts.Vocabulary) (*Vocabulary, error) {
	return resolve.NewVocabulary(words)
}

// Names is what a source leaves bound at its top level. It never changes, and
// is safe for concurrent use.
type Names = resolve.Names

// Options steers an analysis. The zero value reports every fact and guards no name.
type Options struct {
	Vocabulary *Vocabulary
	// Wanted says whether to report the facts of a kind (a JSON field of Facts)
	// under a key; the key of a kind that is a list is "". It never changes what
	// the analysis concludes. Nil wants everything.
	Wanted func(kind, key string) bool
	// Prior holds the names that earlier sources left in the same interpreter.
	Prior *Names
	// Local is asked about each module that the source may import: every package on
	// the way, and "a.b" as well as "a" for "from a import b". A relative name keeps
	// its leading dots. It returns the module's names, or nil if they are not known.
	Local func(module string, at facts.Place) *Names
	// Cancel, once closed, cuts the analysis short; it then reports a "limit" error.
	Cancel <-chan struct{}
	// KeepNames fills in Analysis.Names.
	KeepNames bool
}

// Analysis is the outcome for one source.
type Analysis struct {
	Facts *Facts
	// Text is the decoded text of a Python source: the characters that were judged.
	Text string
	// Names is set under Options.KeepNames.
	Names *Names

	source Source
	units  []document.Unit
}

// Analyze reads a source. Text that cannot be read is reported in Facts.Errors.
func Analyze(src Source, opts Options) *Analysis {
	if src.Format == Python && !src.Shared && len(src.Bytes) <= MaxSourceSize {
		src.Bytes = bytes.Clone(src.Bytes)
	}
	doc := document.Read(src.Format, src.Bytes, src.Decoded)
	defer doc.Release()
	analysis := &Analysis{source: src, units: doc.Units}
	if src.Format == Python && len(doc.Units) == 1 {
		analysis.Text = doc.Units[0].File.Text
	}
	analysis.Facts, analysis.Names = resolve.Run(doc.Units, resolve.Options{
		Vocabulary: opts.Vocabulary,
		Wanted:     opts.Wanted,
		Prior:      opts.Prior,
		Local:      opts.Local,
		Cancel:     opts.Cancel,
		KeepNames:  opts.KeepNames,
		Trusted:    src.Trusted,
	})
	return analysis
}

// Line returns the text of a line, without its end. cell is 0 outside a notebook.
func (a *Analysis) Line(cell, line int) string {
	for _, unit := range a.units {
		if unit.Cell == cell {
			if text := unit.File.Line(line); text != "" {
				return text
			}
		}
	}
	return ""
}
