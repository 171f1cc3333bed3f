// Package analyzer turns Python source into facts. It judges nothing: which
// names matter reaches it as a Vocabulary, and what the facts mean is up to a policy.
package analyzer

import (
	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/analyzer/internal/document"
	"github.com/gate/gate/analyzer/internal/interp"
	"github.com/gate/gate/analyzer/internal/rewrite"
	"github.com/gate/gate/analyzer/internal/source"
)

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

// Source is something to analyse. Its Bytes must not change while Comments or Rewrite may be called.
type Source struct {
	Format Format
	Bytes  []byte
	// Decoded says that Bytes is UTF-8 text, in which a coding line is only a comment.
	Decoded bool
	// Trusted marks a prelude: later sources that continue from its Names are not
	// charged with what its functions do.
	Trusted bool
}

// Vocabulary is a policy's vocabulary, ready for use. It is safe for concurrent use.
type Vocabulary = interp.Vocabulary

// NewVocabulary prepares a policy's vocabulary, or says what is wrong with it.
func NewVocabulary(words facts.Vocabulary) (*Vocabulary, error) {
	return interp.NewVocabulary(words)
}

// Names is what a source leaves bound at its top level. It never changes, and
// is safe for concurrent use.
type Names = interp.Names

// Options steers an analysis. The zero value reports every fact and guards no name.
type Options = interp.Options

// Analysis is the outcome for one source.
type Analysis struct {
	Facts *facts.Facts
	// Text is the decoded text of a Python source: the characters that were judged.
	Text string
	// Names is set under Options.KeepNames and Options.KeepExports.
	Names *Names

	source Source
	units  []document.Unit
}

// Analyze reads a source. Text that cannot be read is reported in Facts.Errors.
func Analyze(src Source, opts Options) *Analysis {
	doc := document.Read(src.Format, src.Bytes, src.Decoded)
	defer doc.Release()
	analysis := &Analysis{source: src, units: doc.Units}
	if src.Format == Python && len(doc.Units) == 1 {
		analysis.Text = doc.Units[0].File.Text
	}
	analysis.Facts, analysis.Names = interp.Run(doc.Units, src.Trusted, opts)
	return analysis
}

// PythonOf returns the text that holds a source's code: for a notebook, its code cells one after another.
func PythonOf(src Source) (text []byte) {
	doc := document.Read(src.Format, src.Bytes, src.Decoded)
	defer doc.Release()
	for i, unit := range doc.Units {
		if i == 0 || unit.File != doc.Units[i-1].File {
			text = append(append(text, unit.File.Text...), '\n')
		}
	}
	return text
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

// Rewrite asks for one call to be spelt differently.
type Rewrite = rewrite.Request

// Rewritten is a source after its rewrites.
type Rewritten = rewrite.Result

// Rewrite carries out those rewrites that keep the meaning of the code around
// them, and leaves every other byte as it is. It returns nil if it changes nothing.
func (a *Analysis) Rewrite(rewrites []Rewrite) *Rewritten {
	return rewrite.Apply(a.source.Format, a.source.Bytes, a.source.Decoded, rewrites)
}
