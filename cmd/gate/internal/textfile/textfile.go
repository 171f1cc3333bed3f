// Package textfile reads the text files that people edit, other than source code.
package textfile

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns a file of at most limit bytes as [NewReader] decodes it.
func Read(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if err != nil {
		return nil, err
	}
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %s", path, humanize.IBytes(uint64(limit)))
	}
	return io.ReadAll(NewReader(bytes.NewReader(data)))
}

// NewReader reads text as UTF-8. A byte order mark, which Windows editors and
// PowerShell write, chooses the encoding and is dropped.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}
