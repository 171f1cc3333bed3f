package store

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

func listIfThere(folder string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

// appendLine adds a line to a file that only this process writes, and leaves no part of it if that fails.
func appendLine(path string, line []byte) (offset int64, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return 0, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return 0, err
	}
	if offset, err = file.Seek(0, io.SeekEnd); err == nil {
		if _, err = file.Write(append(line, '\n')); err != nil {
			err = errors.Join(err, file.Truncate(offset))
		}
	}
	return offset, errors.Join(err, file.Close())
}

// readLines visits every whole record of a file, and returns the first fault of the others.
// It cuts off a last line that a crash left unfinished, so that the next one starts afresh.
func readLines[R any, P interface {
	*R
	check() error
}](path string, visit func(record P, offset int64, length int)) (damage error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewReader(file)
	for number, offset := 1, int64(0); ; number++ {
		line, err := lines.ReadBytes('\n')
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			return err
		case len(line) == 0:
			return damage
		case err != nil:
			return errors.Join(damage, os.Truncate(path, offset))
		}
		record := P(new(R))
		if err = json.Unmarshal(line, record); err == nil {
			err = record.check()
		}
		if err == nil {
			visit(record, offset, len(line))
		} else if damage == nil {
			damage = fmt.Errorf("line %d of %s cannot be read: %w", number, path, err)
		}
		offset += int64(len(line))
	}
}
