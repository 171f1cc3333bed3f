//go:build linux && (amd64 || arm64)

package workspace

import (
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/lease"
)

func isOpenForWriting(t *tree, name string) bool { return errors.Is(tryLease(t, name), unix.EAGAIN) }

// tryLease succeeds only if nobody has the file open for writing.
func tryLease(t *tree, name string) error {
	file, err := t.open(name, unix.O_RDONLY)
	if err != nil {
		return err
	}
	defer file.Close()
	return lease.Try(file.Fd())
}

// writers notices another program writing to a file that the run writes to. The kernel reports each closing of a file
// that was open for writing, though not by whom. The run's own openings are known, so one closing too many is another's.
type writers struct {
	events  int
	watched map[int32]*watched
}

type watched struct {
	file *file
	open int
}

// watch takes a file in, and counts one opening by the run if opened is set.
func (w *writers) watch(t *tree, name string, f *file, opened bool) {
	if f.watched = true; w.watched == nil {
		events, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
		if err != nil {
			return
		}
		w.events, w.watched = events, map[int32]*watched{}
	}
	_ = t.use(name, func(file string) error {
		// Openings are asked for only to stand between closings, which the kernel would otherwise merge.
		id, err := unix.InotifyAddWatch(w.events, file, unix.IN_CLOSE_WRITE|unix.IN_OPEN)
		if err == nil {
			if w.watched[int32(id)] == nil {
				w.watched[int32(id)] = &watched{file: f}
			}
			if opened {
				w.watched[int32(id)].open++
			}
		}
		return err
	})
}

// shared lists the files that have had another writer since the last call.
func (w *writers) shared() (files []*file) {
	var buffer [256 * unix.SizeofInotifyEvent]byte // events on files carry no name
	for w.watched != nil {
		n, _ := unix.Read(w.events, buffer[:])
		if n <= 0 {
			break
		}
		for event := buffer[:n]; len(event) >= unix.SizeofInotifyEvent; event = event[unix.SizeofInotifyEvent:] {
			each := w.watched[int32(binary.NativeEndian.Uint32(event))]
			if each != nil && binary.NativeEndian.Uint32(event[4:])&unix.IN_CLOSE_WRITE != 0 {
				if each.open--; each.open < 0 {
					files = append(files, each.file)
				}
			}
		}
	}
	return files
}

// stillOpen lists the files that the run has closed as often as it opened them, and that somebody has open for writing.
func (w *writers) stillOpen(j *journal) (files []*file) {
	for _, each := range w.watched {
		if each.open == 0 && !each.file.Shared {
			if name := j.nameOf(each.file, ""); name != "" && isOpenForWriting(j.tree, name) {
				files = append(files, each.file)
			}
		}
	}
	return files
}

// unclosed names an old file that the run is still overwriting, if there is one.
func (w *writers) unclosed(j *journal) string {
	for _, each := range w.watched {
		if each.open > 0 && (each.file.Overwritable || each.file.original == nil) {
			if name := j.nameOf(each.file, ""); name != "" && isOpenForWriting(j.tree, name) {
				return name
			}
		}
	}
	return ""
}

// AwaitWriters comes before the processes that outlive a program are killed, and gives them time to finish overwriting
// old files. If they do not, the run fails, since half a file must not take a good one's place.
func (w *Workspace) AwaitWriters() {
	const patience, interval = 5 * time.Second, 20 * time.Millisecond
	for deadline := time.Now().Add(patience); ; time.Sleep(interval) {
		leave := w.enter()
		s := w.step
		w.markShared(s.writers.shared())
		name, isLate := s.writers.unclosed(s.journal), time.Now().After(deadline)
		if name != "" && isLate {
			s.failure = fmt.Errorf("the program did not wait for a process that was still writing %q, "+
				"so all of its changes to existing files were held back", name)
		}
		if leave(); name == "" || isLate {
			return
		}
	}
}

func (w *writers) close() {
	if w.watched != nil {
		w.watched = nil
		go unix.Close(w.events) // the kernel takes milliseconds over it
	}
}
