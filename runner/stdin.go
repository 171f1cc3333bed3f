//go:build linux && (amd64 || arm64)

package runner

import (
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// shareStdin hands over a read-only descriptor for the caller's terminal or file. It declines whatever would let
// the program do more than read: a pipe, for one, can be opened again for writing, and a shell may be reading it.
func (s *streams) shareStdin(stdin *os.File, guarded bool) bool {
	info, err := stdin.Stat()
	if err != nil {
		return false
	}
	shared := -1
	control(stdin, func(file int) {
		flags, _ := unix.FcntlInt(uintptr(file), unix.F_GETFL, 0)
		settings, err := unix.IoctlGetTermios(file, unix.TCGETS)
		switch {
		case err == nil:
			s.terminal, s.settings = stdin, settings
			shared, _ = unix.Open(fmt.Sprintf("/proc/self/fd/%d", file), unix.O_RDONLY|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
		case flags&unix.O_ACCMODE == unix.O_RDONLY && guarded && info.Mode().IsRegular():
			shared, _ = unix.FcntlInt(uintptr(file), unix.F_DUPFD_CLOEXEC, 0)
		}
	})
	if shared >= 0 {
		s.programEnds = append(s.programEnds, shared)
	}
	return shared >= 0
}

// feed passes source on to the program's stdin, and closes that.
func (s *streams) feed(source io.Reader) {
	if source == nil || s.stdin == nil {
		_ = s.stdin.Close()
		return
	}
	s.lending.Add(1)
	go func() {
		defer s.stdin.Close()
		rest := true
		if file, isFile := source.(*os.File); isFile {
			control(file, func(from int) { control(s.stdin, func(to int) { rest = lend(from, to) }) })
		}
		s.lending.Done()
		if rest {
			_, _ = io.Copy(struct{ io.Writer }{s.stdin}, struct{ io.Reader }{source}) // splicing would hold stdin open past Close
		}
	}()
}

// lend shows the program a pipe's content a page at a time, and takes from the pipe only what the program has
// read. What it leaves stays for the next command, as in `while read`. It reports whether there is a rest to copy:
// from something that is not a pipe, or for a program that evidently reads in bulk.
func lend(from, to int) (rest bool) {
	const bulk, usualPipeSize = 1 << 20, 64 << 10
	page := make([]byte, os.Getpagesize())
	if _, err := unix.FcntlInt(uintptr(from), unix.F_GETPIPE_SZ, 0); err != nil {
		return true
	}
	_, _ = unix.FcntlInt(uintptr(to), unix.F_SETPIPE_SZ, len(page)) // it is then writable only when empty
	for lent := 0; lent < bulk; {
		if !await(to, unix.PollFd{Fd: int32(from), Events: unix.POLLIN}) {
			return false
		}
		shown, err := unix.Tee(from, to, len(page), unix.SPLICE_F_NONBLOCK)
		if err == nil && shown == 0 {
			return false
		} else if err != nil && !errors.Is(err, unix.EAGAIN) {
			return true
		}
		running := await(to, unix.PollFd{Fd: int32(to), Events: unix.POLLOUT})
		unread, _ := unix.IoctlGetInt(to, unix.TIOCINQ)
		waiting, _ := unix.IoctlGetInt(from, unix.TIOCINQ)
		taken, _ := unix.Read(from, page[:max(min(int(shown)-unread, waiting), 0)])
		if lent += taken; !running {
			return false
		}
	}
	_, _ = unix.FcntlInt(uintptr(to), unix.F_SETPIPE_SZ, usualPipeSize)
	return true
}

// await waits for an event, and is false if the pipe loses its last reader.
func await(pipe int, event unix.PollFd) bool {
	for {
		files := []unix.PollFd{{Fd: int32(pipe)}, event}
		if _, err := unix.Poll(files, -1); !errors.Is(err, unix.EINTR) {
			return err == nil && files[0].Revents == 0
		}
	}
}

// releaseStdin settles what the ended program read, and undoes what one that was killed, say in getpass, left
// behind in the terminal.
func (s *streams) releaseStdin() {
	s.lending.Wait()
	if s.terminal == nil {
		return
	}
	control(s.terminal, func(file int) {
		// Setting them needlessly would stop a background job.
		if now, err := unix.IoctlGetTermios(file, unix.TCGETS); err == nil && *now != *s.settings {
			_ = unix.IoctlSetTermios(file, unix.TCSETS, s.settings)
		}
	})
}
