package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/gate/gate/analyzer/internal/source"
)

// notebook is what gate needs of the JSON.
type notebook struct {
	cells    []cell // those with code
	metadata map[string]map[string]string
}

type cell struct {
	number     int
	text       string
	language   string // as VS Code labels it
	start, end int    // of the JSON value that holds text
}

// notebookDecoder walks tokens instead of filling a struct. encoding/json
// would match "Source" to source and merge repeated keys, and Jupyter does neither.
type notebookDecoder struct {
	*json.Decoder
	data         []byte
	base         int // bytes of data before the JSON
	book         notebook
	count, bytes int // of all cells, and of their code
	isFormat3    bool
}

// withoutOddNumbers puts a zero of the same width for each NaN and Infinity, which Python writes and JSON lacks.
func withoutOddNumbers(data []byte) []byte {
	copied, inString := false, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case !inString && (c == 'N' || c == 'I'):
			for _, number := range []string{"NaN", "Infinity"} {
				if bytes.HasPrefix(data[i:], []byte(number)) {
					if !copied {
						data, copied = bytes.Clone(data), true
					}
					copy(data[i:], fmt.Sprintf("%-*d", len(number), 0))
				}
			}
		}
	}
	return data
}

func decodeNotebook(data []byte) (*notebook, *source.Error) {
	if err := source.RefuseWide(string(data[:min(len(data), 4)])); err != nil {
		err.Message = strings.Replace(err.Message, "Python", "Jupyter", 1)
		return nil, err
	}
	if !utf8.Valid(data) {
		return nil, &source.Error{Message: "the notebook is not valid UTF-8; save it as UTF-8"}
	}
	text := bytes.TrimPrefix(data, []byte(source.ByteOrderMark))
	d := &notebookDecoder{Decoder: json.NewDecoder(bytes.NewReader(text)), data: data, base: len(data) - len(text)}
	err := d.notebook()
	if err == nil {
		return &d.book, nil
	}
	if refusal, ok := errors.AsType[*source.Error](err); ok {
		return nil, refusal
	}
	offset := d.offset()
	// A decoder's own offsets count from the value that it was reading.
	if malformed, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(skipped))); ok {
		err, offset = fmt.Errorf("its JSON is broken: %w", malformed), d.base+max(int(malformed.Offset)-1, 0)
	}
	return nil, &source.Error{Start: offset, Message: "this is not a Jupyter notebook: " + err.Error()}
}

func (d *notebookDecoder) offset() int { return d.base + int(d.InputOffset()) }

// skipped is a JSON value of which only the size is kept.
type skipped int

func (s *skipped) UnmarshalJSON(value []byte) error {
	*s = skipped(len(value))
	return nil
}

func (d *notebookDecoder) skip() error { return d.Decode(new(skipped)) }

// each calls item until the array or object that starts here has ended.
func (d *notebookDecoder) each(open json.Delim, item func() error) error {
	if token, err := d.Token(); err != nil || token != open {
		return fmt.Errorf("expected '%s'", open)
	}
	for d.More() {
		if err := item(); err != nil {
			return err
		}
	}
	_, err := d.Token()
	return err
}

func (d *notebookDecoder) object(member func(key any) error) error {
	return d.each('{', func() error {
		key, err := d.Token()
		if err != nil {
			return err
		}
		return member(key)
	})
}

func (d *notebookDecoder) notebook() error {
	lists := 0
	err := d.object(func(key any) error {
		switch key {
		case "cells":
			lists++
			return d.cellList()
		case "worksheets": // nbformat 3
			lists++
			d.isFormat3 = true
			return d.each('[', d.worksheet)
		case "metadata":
			return d.metadata()
		}
		return d.skip()
	})
	if err != nil {
		return err
	}
	if _, err := d.Token(); !errors.Is(err, io.EOF) {
		return errors.New("text follows it")
	}
	if lists != 1 {
		return errors.New(`expected one list of "cells"`)
	}
	return nil
}

// metadata keeps the parts that name the language, and skips the rest, which may hold widgets' state.
func (d *notebookDecoder) metadata() error {
	d.book.metadata = map[string]map[string]string{}
	return d.object(func(section any) error {
		if section != "kernelspec" && section != "language_info" {
			return d.skip()
		}
		var members map[string]json.RawMessage
		texts := map[string]string{}
		err := d.Decode(&members)
		for key, value := range members {
			var text string
			if json.Unmarshal(value, &text) == nil {
				texts[key] = text
			}
		}
		d.book.metadata[section.(string)] = texts
		return err
	})
}

func (d *notebookDecoder) worksheet() error {
	return d.object(func(key any) error {
		if key == "cells" {
			return d.cellList()
		}
		return d.skip()
	})
}

func (d *notebookDecoder) cellList() error { return d.each('[', d.cell) }

func (d *notebookDecoder) cell() error {
	if d.count++; d.count > maxUnits {
		return tooManyUnits("cells")
	}
	c := cell{number: d.count}
	var cellType, sourceKey any
	err := d.object(func(key any) error {
		if key == "cell_type" {
			return d.Decode(&cellType)
		}
		var size skipped
		err := d.Decode(&size)
		if key == "metadata" && err == nil {
			var metadata struct{ VSCode struct{ LanguageID string } }
			_ = json.Unmarshal(d.data[d.offset()-int(size):d.offset()], &metadata) // any other shape is no label
			c.language = metadata.VSCode.LanguageID
		}
		if key == "source" || key == "input" {
			if sourceKey != nil && sourceKey != key {
				return fmt.Errorf(`cell %d has both "source" and "input"`, c.number)
			}
			sourceKey, c.start, c.end = key, d.offset()-int(size), d.offset()
		}
		return err
	})
	if _, named := cellType.(string); err == nil && !named {
		return fmt.Errorf(`cell %d has no "cell_type"`, c.number)
	}
	if err != nil || cellType != "code" {
		return err
	}
	return d.addCode(c)
}

func (d *notebookDecoder) addCode(c cell) error {
	// Even in \u escapes, this much JSON is too much code.
	if c.end-c.start > 6*source.MaxSize {
		return source.TooLarge()
	}
	value := d.data[c.start:c.end]
	var lines []string
	if json.Unmarshal(value, &c.text) != nil && json.Unmarshal(value, &lines) != nil {
		return fmt.Errorf(`the "source" of cell %d is not text`, c.number)
	}
	// Early writers of format 3 dropped the line ends, and its readers put them back.
	separator := ""
	if d.isFormat3 && len(lines) > 0 && strings.TrimRight(lines[0], "\r\n") == lines[0] {
		separator = "\n"
	}
	c.text += strings.Join(lines, separator)
	if d.bytes += len(c.text); d.bytes > source.MaxSize {
		return source.TooLarge()
	}
	if strings.TrimSpace(c.text) != "" {
		d.book.cells = append(d.book.cells, c)
	}
	return nil
}
