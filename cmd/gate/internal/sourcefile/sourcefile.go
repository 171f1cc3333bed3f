// Package sourcefile reads code for judging, and no more of it than gate would take.
package sourcefile

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// Reading stops just past these sizes, at which gate refuses the file.
const (
	maxSourceSize   = 16 << 20
	maxNotebookSize = 256 << 20
)

// ErrNotRegular refuses a named pipe or a device, which could make a check wait for ever.
var ErrNotRegular = errors.New("it is not a regular file; send what a pipe carries to standard input, and name - in its place")

// IsStream says whether path names an open descriptor, as a shell's <(command) does. It can be read only once.
func IsStream(path string) bool {
	return path == "/dev/stdin" || path == os.DevNull || strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/self/fd/")
}

// Read returns a file's code, which is not nil.
func Read(path string) ([]byte, error) {
	var code bytes.Buffer
	err := ReadInto(path, &code)
	return code.Bytes(), err
}

// ReadInto is Read into an empty buffer.
func ReadInto(path string, code *bytes.Buffer) error {
	flags := os.O_RDONLY
	if !IsStream(path) {
		flags |= syscall.O_NONBLOCK
	}
	file, err := os.OpenFile(path, flags, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() && !info.IsDir() && !IsStream(path) {
		return &os.PathError{Op: "read", Path: path, Err: ErrNotRegular}
	}
	return readInto(code, file, path, info.Size())
}

// ReadFrom reads as much as gate could judge of the file called name, and one byte more. The result is not nil.
func ReadFrom(r io.Reader, name string) ([]byte, error) {
	var code bytes.Buffer
	err := readInto(&code, r, name, 0)
	return code.Bytes(), err
}

func readInto(code *bytes.Buffer, r io.Reader, name string, sizeHint int64) error {
	limit := sizeLimit(name) + 1
	code.Grow(int(min(sizeHint, limit)) + bytes.MinRead)
	_, err := code.ReadFrom(io.LimitReader(r, limit))
	return err
}

// IsCutShort reports whether some of the file called name may have been left unread.
func IsCutShort(name string, code []byte) bool {
	return int64(len(code)) > sizeLimit(name)
}

func sizeLimit(name string) int64 {
	if strings.EqualFold(filepath.Ext(name), ".ipynb") {
		return maxNotebookSize
	}
	return maxSourceSize
}
