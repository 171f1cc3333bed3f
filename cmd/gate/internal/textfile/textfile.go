// Package textfile reads the text files that people edit, other than source code.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gate/gate/cmd/gate/internal/sourcefile"
)

// open opens a file that a user has named. It refuses a named pipe, which could keep gate waiting for ever, but not the
// pipe that a shell makes for <(command).
func open(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && info.Mode()&fs.ModeNamedPipe != 0 && !sourcefile.IsStream(path) {
		return nil, &fs.PathError{Op: "open", Path: path, Err: errors.New("is a named pipe, not a file")}
	}
	return os.Open(path)
}

// Read returns a file of at most limit bytes as [NewReader] decodes it.
func Read(path string, limit int64) ([]byte, error) {
	file, err := open(path)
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
