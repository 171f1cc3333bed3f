//go:build linux && (amd64 || arm64)

package native

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// holdLocked has init hold a locked, old file of which the test keeps no descriptor.
func holdLocked(t *testing.T, j *Jail) string {
	name := filepath.Join(t.TempDir(), "held")
	file, err := os.Create(name)
	check(t, err)
	check(t, os.Chtimes(name, time.Unix(1, 0), time.Unix(1, 0)), unix.Flock(int(file.Fd()), unix.LOCK_EX), j.Hold(file), file.Close())
	return name
}

func wantState(t *testing.T, name string, locked, touched bool) {
	t.Helper()
	file, err := os.Open(name)
	check(t, err)
	defer file.Close()
	info, err := file.Stat()
	check(t, err)
	if err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); (err != nil) != locked || (info.ModTime().Unix() > 1) != touched {
		t.Errorf("locking gives %v and the time is %v; want locked %v, touched %v", err, info.ModTime(), locked, touched)
	}
}

func TestInitHoldsAFileUntilItsSocketCloses(t *testing.T) {
	for _, programEndsFirst := range []bool{false, true} {
		j, err := New(Config{CPUs: 1, Descriptors: []int{0, 1, 2}})
		check(t, err)
		defer j.Close()
		check(t, j.Launch(Program{Argv: []string{"/bin/sleep", "30"}, Dir: "/", Executables: []string{"/"}, Generate: func(string) []byte { return nil }}))
		released := holdLocked(t, j)
		check(t, j.Hold(nil))
		wantState(t, released, false, false)

		replaced, held := holdLocked(t, j), holdLocked(t, j)
		if programEndsFirst {
			j.Signal(unix.SIGKILL)
			<-j.Exited()
		}
		wantState(t, held, true, false)
		j.Close() // to init, this is the same as the supervisor's death
		wantState(t, replaced, false, false)
		wantState(t, held, false, true)
	}
}
