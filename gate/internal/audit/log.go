package audit

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"os/user"
	"strconv"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxLine has room for the largest source, with every byte escaped.
const maxLine = 256 << 20

// appending keeps the lines of this process in the order of their times.
var appending sync.Mutex

// Stamp fills in Version and Time, and User if that is empty.
func Stamp(record Record) Record {
	if record.User == "" {
		record.User = accountName()
	}
	if record.Findings == nil {
		record.Findings = []Finding{}
	}
	record.Version, record.Time = version, time.Now().UTC()
	return record
}

// Append stamps record and adds it to the log at path.
func Append(path string, record Record) error {
	appending.Lock()
	defer appending.Unlock()
	line, err := json.Marshal(Stamp(record))
	if err == nil {
		err = appendLine(path, line)
	}
	if err != nil {
		return fmt.Errorf("cannot write the audit log: %w", err)
	}
	return nil
}

var accountName = sync.OnceValue(func() string {
	if account, err := user.Current(); err == nil {
		return account.Username
	}
	return strconv.Itoa(os.Getuid())
})

// appendLine adds a line in one write, which the kernel does not interleave with another's. The
// file is opened each time, so that it can be rotated by renaming.
func appendLine(path string, line []byte) error {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	// The lock only keeps another writer's unfinished line from looking torn. Any reader can hold
	// it, so it is not waited for without end.
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	lock := flock.New(path)
	_, _ = lock.TryLockContext(ctx, time.Millisecond)
	defer lock.Close()
	if endsInTornLine(file) {
		line = append([]byte{'\n'}, line...)
	}
	_, err = file.Write(append(line, '\n'))
	return errors.Join(err, file.Close())
}

func endsInTornLine(file *os.File) bool {
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return false
	}
	var last [1]byte
	_, err = file.ReadAt(last[:], info.Size()-1)
	return err == nil && last[0] != '\n'
}

// Read yields the records of a log in order. It passes over lines that a crash cut short,
// and stops at any other error, such as a line of a newer version.
func Read(log io.Reader) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		lines := bufio.NewScanner(transform.NewReader(log, unicode.BOMOverride(transform.Nop)))
		lines.Buffer(nil, maxLine)
		number := 1
		for ; lines.Scan(); number++ {
			record, err := parseLine(lines.Bytes())
			if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
				continue
			}
			if err != nil {
				yield(Record{}, fmt.Errorf("line %d of the audit log: %w", number, err))
				return
			}
			if !yield(record, nil) {
				return
			}
		}
		if err := lines.Err(); err != nil {
			yield(Record{}, fmt.Errorf("line %d of the audit log: %w", number, err))
		}
	}
}

func parseLine(line []byte) (record Record, err error) {
	// A power cut can leave zeros where the end of the file was.
	line = bytes.Trim(line, "\x00 \t\r")
	decoder := json.NewDecoder(bytes.NewReader(line))
	err = decoder.Decode(&record)
	switch {
	case record.Version > version:
		return record, fmt.Errorf("it has version %d, and this gate reads up to version %d: use a newer gate", record.Version, version)
	case err == nil && record.Version < 1:
		return record, errors.New("it has no version")
	case err == nil && decoder.InputOffset() < int64(len(line)):
		return record, errors.New("more follows its record; each record must end with a line feed")
	}
	return record, err
}
