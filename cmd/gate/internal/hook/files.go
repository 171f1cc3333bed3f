package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/gate/gate/cmd/gate/internal/discover"
	"github.com/gate/gate/cmd/gate/internal/sourcefile"
)

// finder gathers the pieces of one call.
type finder struct {
	folder string
	pieces []Piece
	// written holds the files that the call writes before its later steps read them. It has nil for one whose content is not known.
	written map[string][]byte
}

func (f *finder) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(f.folder, path)
}

var errUnknownContent = errors.New("an earlier part of the command writes it")

// content returns what a file holds by the time that the call gets to it.
func (f *finder) content(path string) ([]byte, error) {
	code, isWritten := f.written[path]
	switch {
	case !isWritten:
		return sourcefile.Read(path)
	case code == nil:
		return nil, errUnknownContent
	}
	return code, nil
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// store notes that a file gets new content. before is nil unless that is an edit.
func (f *finder) store(path, text string, before []byte) {
	piece := Piece{Use: Write, Path: path, Code: []byte(text), Before: before}
	if before != nil {
		piece.Use = Edit
	}
	if f.written[path] = piece.Code; !discover.IsPython(path, piece.Code) {
		return
	}
	// A file that is built up in steps is judged as it ends up.
	if i := slices.IndexFunc(f.pieces, func(p Piece) bool { return p.Path == path && (p.Use == Write || p.Use == Edit) }); i >= 0 {
		f.pieces[i].Code = piece.Code
		return
	}
	f.pieces = append(f.pieces, piece)
}

// change gives a file the text that apply makes of its present one, which has plain line ends.
// If apply cannot, the tool will fail by itself.
func (f *finder) change(from, to string, apply func(text string) (string, bool)) error {
	before, err := f.content(from)
	switch {
	case isMissing(err):
		before = nil
	case err != nil && discover.IsPython(to, nil):
		return fmt.Errorf("cannot read the file that is to be changed: %w", err)
	case err != nil:
		return nil
	}
	if text, ok := apply(plainLines(string(before))); ok {
		f.store(to, text, before)
	}
	return nil
}

func plainLines(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func (f *finder) write(in arguments) error {
	f.store(f.absolute(in.Path), in.Content, nil)
	return nil
}

type replacement struct {
	Old string `json:"old_string"`
	New string `json:"new_string"`
	All bool   `json:"replace_all"`
}

func (f *finder) edit(in arguments) error {
	if in.Edits == nil {
		in.Edits = []replacement{in.replacement}
	}
	path := f.absolute(in.Path)
	return f.change(path, path, func(text string) (string, bool) {
		for _, r := range in.Edits {
			old, count := plainLines(r.Old), 1
			if r.All && old != "" {
				count = strings.Count(text, old)
			}
			if !strings.Contains(text, old) || len(text)+count*len(r.New) > maxEvent {
				return "", false
			}
			text = strings.Replace(text, old, r.New, count)
		}
		return text, true
	})
}

type cellEdit struct {
	Notebook string `json:"notebook_path"`
	CellID   string `json:"cell_id"`
	CellType string `json:"cell_type"`
	Source   string `json:"new_source"`
	Mode     string `json:"edit_mode"`
}

// editNotebook puts the cell among the others, whose imports it may use.
func (f *finder) editNotebook(in arguments) error {
	if in.Mode == "delete" {
		return nil
	}
	path := f.absolute(in.Notebook)
	return f.change(path, path, func(text string) (string, bool) {
		var book struct {
			Cells    []map[string]any `json:"cells"`
			Metadata map[string]any   `json:"metadata,omitempty"`
		}
		// If the notebook cannot be read, the cell is judged by itself.
		_ = json.Unmarshal([]byte(strings.TrimPrefix(text, "\ufeff")), &book)
		at := -1
		for i, cell := range book.Cells {
			if cell["id"] == in.CellID || at < 0 && fmt.Sprint("cell-", i) == in.CellID {
				at = i
			}
		}
		cell := map[string]any{"cell_type": cmp.Or(in.CellType, "code"), "source": in.Source}
		switch {
		case at < 0 && in.CellID != "":
			book.Cells = append(book.Cells, cell)
		case at < 0 || in.Mode == "insert":
			book.Cells = slices.Insert(book.Cells, at+1, cell)
		default:
			if in.CellType == "" {
				cell["cell_type"] = book.Cells[at]["cell_type"]
			}
			book.Cells[at] = cell
		}
		edited, err := json.Marshal(book)
		return string(edited), err == nil
	})
}
