// Package document finds the Python in a script, a notebook or a Markdown file.
package document

import (
	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/analyzer/internal/source"
	"github.com/gate/gate/analyzer/internal/syntax"
)

// Format is a kind of document.
type Format int

// The formats that Read knows.
const (
	Python Format = iota
	Notebook
	Markdown
)

// Document is the Python of one file. Its units share one scope, in order.
type Document struct {
	Units []Unit

	format Format
	data   []byte
	arena  *syntax.Arena
	cells  []cell // of a notebook, one for each unit
}

// Unit is a whole script, a code cell or a fenced block.
// Every offset in it is an offset in File.Text. The fences of a Markdown file share one File.
type Unit struct {
	Cell   int           // position among all of a notebook's cells, from 1; otherwise 0
	File   *source.File  // never nil
	Tree   *syntax.Tree  // nil if Err is set
	Err    *syntax.Error // also for a refused encoding, size or notebook
	Magics []Magic
}

// Place returns the lines and columns of a range of bytes.
func (u *Unit) Place(start, end int) facts.Place {
	place := facts.Place{Cell: u.Cell}
	place.Line, place.Column = u.File.Position(start)
	place.EndLine, place.EndColumn = u.File.Position(end)
	return place
}

// HoldsMagic recognises the statement that holds a magic's Python.
func HoldsMagic(node syntax.Node) bool {
	statement, ok := node.(*syntax.If)
	if ok {
		_, ok = statement.Test.(*syntax.Magic)
	}
	return ok
}

// Magic is one use of an IPython magic.
type Magic struct {
	// Name has no % signs. It is "!" for a shell escape, "?" for a request for help,
	// and "kernel" for a notebook in another language, which Argument then names.
	// It is "unread" for one cell or fence in another language.
	Name       string
	Argument   string // the rest of its line
	Start, End int
	Cell       bool // written with %%
	Python     bool // it holds Python, which is in the unit's tree
}

// Read parses a document. What cannot be read comes back as a unit with Err set.
// If decoded is set, data is UTF-8 whatever its coding line says.
func Read(format Format, data []byte, decoded bool) *Document {
	d := &Document{format: format, data: data, arena: syntax.NewArena()}
	switch format {
	case Notebook:
		d.readNotebook(data)
	case Markdown:
		d.readMarkdown(data)
	default:
		d.readScript(data, decoded)
	}
	return d
}

func (d *Document) readScript(data []byte, decoded bool) {
	decode := source.Decode
	if decoded {
		decode = source.DecodeUTF8
	}
	file, err := decode(string(data[:min(len(data), source.MaxSize+1)]))
	if err != nil {
		d.refuse(file, err)
		return
	}
	unit := Unit{File: file}
	unit.Tree, unit.Err = d.arena.Parse(file.Text, syntax.Options{})
	d.Units = append(d.Units, unit)
}

func (d *Document) refuse(file *source.File, err *source.Error) {
	d.Units = append(d.Units, Unit{File: file, Err: err})
}

// Release hands the memory of the trees to later parses. No node may be used afterwards; files and comments stay valid.
func (d *Document) Release() {
	if d.arena != nil {
		d.arena.Release()
		d.arena = nil
	}
}
