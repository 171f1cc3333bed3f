// Package batch checks many files at once.
package batch

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/gate/gate/gate"
)

// Reading stops just past these sizes, at which gate refuses the file.
const (
	maxSourceSize   = 16 << 20
	maxNotebookSize = 256 << 20
)

// maxInFlight bounds the source under analysis, so that memory does not grow with the cores.
const maxInFlight = 16 << 20

// Target is a file to check.
type Target struct {
	// Source is complete but for Code, which is nil unless it came from standard input.
	Source gate.Source
	// From, unless empty, is the file to read in place of Source.Path.
	From string
	Gate *gate.Gate
	Size int64
	// Err says that the file is already known to be unreadable.
	Err error
}

// Outcome is what came of a target: its file followed by those it imports, or why it could not be read.
type Outcome struct {
	Files []gate.File
	Err   error
}

// Load returns the target's source with its code.
func (t Target) Load() (gate.Source, error) {
	return t.loadInto(new(bytes.Buffer))
}

func (t Target) loadInto(code *bytes.Buffer) (gate.Source, error) {
	source := t.Source
	if t.Err != nil || source.Code != nil {
		return source, t.Err
	}
	flags := os.O_RDONLY
	if t.Size > 0 {
		// It is no pipe, so this changes nothing but to spare the system calls that would set and unset it.
		flags |= syscall.O_NONBLOCK
	}
	file, err := os.OpenFile(cmp.Or(t.From, source.Path), flags, 0)
	if err != nil {
		return source, err
	}
	defer file.Close()
	source.Code, err = readInto(code, file, source.Path, t.Size)
	return source, err
}

// ReadCode reads as much as gate could judge of the file called name, and one byte
// more. The result is not nil.
func ReadCode(r io.Reader, name string) ([]byte, error) {
	return readInto(new(bytes.Buffer), r, name, 0)
}

// readInto overwrites code, and returns its bytes.
func readInto(code *bytes.Buffer, r io.Reader, name string, sizeHint int64) ([]byte, error) {
	limit := sizeLimit(name) + 1
	code.Reset()
	code.Grow(int(min(sizeHint, limit)) + bytes.MinRead)
	_, err := code.ReadFrom(io.LimitReader(r, limit))
	return code.Bytes(), err
}

// IsCutShort reports whether ReadCode may have left some of the source unread.
func IsCutShort(source gate.Source) bool {
	return int64(len(source.Code)) > sizeLimit(source.Path)
}

func sizeLimit(name string) int64 {
	if strings.EqualFold(filepath.Ext(name), ".ipynb") {
		return maxNotebookSize
	}
	return maxSourceSize
}

// Check judges the targets in parallel and returns their outcomes in the same order.
// It calls finished after each. The error is a failure of the policy, which ends the batch.
func Check(ctx context.Context, targets []Target, finished func()) ([]Outcome, error) {
	outcomes := make([]Outcome, len(targets))
	buffers := sync.Pool{New: func() any { return new(bytes.Buffer) }}
	return outcomes, Each(ctx, targets, func(ctx context.Context, i int) error {
		defer finished()
		code := buffers.Get().(*bytes.Buffer)
		defer buffers.Put(code)
		source, err := targets[i].loadInto(code)
		if err != nil {
			outcomes[i].Err = err
			return nil
		}
		result, err := targets[i].Gate.Check(ctx, source)
		if err == nil {
			outcomes[i].Files = result.Files
		}
		return err
	})
}

// Each calls work with every index of targets, in parallel, until one call fails.
// The largest come first, so that no worker is left running alone at the end.
func Each(ctx context.Context, targets []Target, work func(ctx context.Context, i int) error) error {
	order := make([]int, len(targets))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(targets[j].Size, targets[i].Size) })
	inFlight := semaphore.NewWeighted(maxInFlight)
	running, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range min(runtime.GOMAXPROCS(0), len(order)) {
		running.Go(func() (err error) {
			for next := taken.Add(1); err == nil && next <= int64(len(order)); next = taken.Add(1) {
				i := order[next-1]
				weight := min(targets[i].Size, maxInFlight)
				if err = inFlight.Acquire(ctx, weight); err == nil {
					err = work(ctx, i)
					inFlight.Release(weight)
				}
			}
			return err
		})
	}
	return running.Wait()
}
