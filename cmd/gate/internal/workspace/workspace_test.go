//go:build linux

package workspace

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/iotest"

	"github.com/gate/gate/cmd/gate/internal/api"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// setUp returns a workspace, and a folder beside it that holds the file "secret".
func setUp(t *testing.T, quota Size) (w *Workspace, outside string) {
	t.Helper()
	top := t.TempDir()
	outside = filepath.Join(top, "outside")
	w, err := Open(filepath.Join(top, "workspace"), Config{Quota: quota, Uploads: t.TempDir()})
	must(t, err, os.Mkdir(outside, 0o755), os.WriteFile(filepath.Join(outside, "secret"), []byte("secret"), 0o644))
	t.Cleanup(func() {
		names, _ := os.ReadDir(outside)
		if secret, _ := os.ReadFile(filepath.Join(outside, "secret")); len(names) != 1 || string(secret) != "secret" {
			t.Errorf("the outside folder holds %v, and the secret is %q", names, secret)
		}
		if left, _ := os.ReadDir(w.config.Uploads); len(left) > 0 || w.promised != (Size{}) {
			t.Errorf("left behind: %v, and a reservation of %v", left, w.promised)
		}
	})
	return w, outside
}

func (w *Workspace) at(name string) string { return filepath.Join(w.path, name) }

func put(w *Workspace, name, content string) error {
	_, _, err := w.Put(name, iotest.OneByteReader(strings.NewReader(content)), -1)
	return err
}

func get(w *Workspace, name string) (string, error) {
	file, _, err := w.Get(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(file)
	return string(content), err
}

func list(w *Workspace, folder string) (names []string, err error) {
	listing, err := w.List(folder, 1<<20)
	for _, e := range listing.Files {
		names = append(names, e.Path+":"+e.Type)
	}
	return names, err
}

func TestNothingLeadsOutside(t *testing.T) {
	w, outside := setUp(t, Size{1000, 100})
	secret := filepath.Join(outside, "secret")
	must(t, os.Symlink(secret, w.at("absolute")), os.Symlink("../outside/secret", w.at("relative")), os.Symlink("../outside", w.at("folder")),
		os.Symlink("loop", w.at("loop")), os.Link(secret, w.at("hard")), syscall.Mkfifo(w.at("fifo"), 0o644))
	if content, _ := os.ReadFile(w.at("folder/secret")); string(content) != "secret" {
		t.Fatal("the control cannot read through the link")
	}
	for name, want := range map[string]error{
		"absolute": ErrOutside, "relative": ErrOutside, "folder/secret": ErrOutside, "hard": ErrOutside,
		"fifo": ErrNotFile, "fifo/x": ErrNotFile, "loop": ErrBadPath,
		"../outside/secret": ErrBadPath, secret: ErrBadPath, "a\x00b": ErrBadPath, ".": ErrBadPath, strings.Repeat("n", 300): ErrBadPath,
	} {
		if content, err := get(w, name); !errors.Is(err, want) {
			t.Errorf("get %q = %q, %v; want %v", name, content, err, want)
		}
	}
	_, listFolder := list(w, "folder")
	_, listFIFO := list(w, "fifo")
	for i, err := range []error{put(w, "folder/new", "x"), put(w, "folder/a/b", "x"), w.Delete("folder/secret"), listFolder} {
		if !errors.Is(err, ErrOutside) {
			t.Errorf("operation %d through a link: %v", i, err)
		}
	}
	if err := put(w, "fifo/x", "x"); !errors.Is(err, ErrNotFile) || !errors.Is(listFIFO, ErrNotFile) {
		t.Errorf("a FIFO as a folder: %v, %v", err, listFIFO)
	}
	must(t, put(w, "absolute", "x"), put(w, "hard", "x"), w.Delete("relative"))
	want := []string{"absolute:file", "fifo:other", "folder:link", "hard:file", "loop:link"}
	if names, err := list(w, "."); !slices.Equal(names, want) {
		t.Errorf("list = %v, %v", names, err)
	}
}

func TestLinksInsideWork(t *testing.T) {
	w, _ := setUp(t, Size{1000, 100})
	must(t, put(w, "data/a", "text"), os.Symlink("data", w.at("soft")), os.Link(w.at("data/a"), w.at("hard")))
	for _, name := range []string{"soft/a", "hard"} {
		if content, err := get(w, name); content != "text" {
			t.Errorf("get %q = %q, %v", name, content, err)
		}
	}
}

func TestFolderSwappedForALinkMidRequest(t *testing.T) {
	w, outside := setUp(t, Size{1 << 20, 10_000})
	var done atomic.Bool
	var swapper sync.WaitGroup
	swapper.Go(func() {
		for !done.Load() {
			_ = os.RemoveAll(w.at("d"))
			_ = os.Symlink(outside, w.at("d"))
			_ = os.Remove(w.at("d"))
			_ = os.Mkdir(w.at("d"), 0o755)
		}
	})
	for range 200 {
		if content, _ := get(w, "d/secret"); content == "secret" {
			t.Error("read the secret")
		}
		_, _ = put(w, "d/secret", "x"), w.Delete("d/secret")
		if _, err := list(w, "."); err != nil {
			t.Error(err)
		}
	}
	done.Store(true)
	swapper.Wait()
}

func TestQuota(t *testing.T) {
	w, _ := setUp(t, Size{Bytes: 10, Files: 3})
	for _, step := range []struct {
		name, content string
		want          error
	}{
		{"a", "12345678", nil}, {"b", "123", ErrQuota}, {"a", "1234567890", nil}, {"a", "12345678901", ErrQuota},
		{"x/y/z", "", ErrQuota}, {"x/y", "", nil}, {"c", "", ErrQuota}, {"x", "", ErrNotFile},
	} {
		if err := put(w, step.name, step.content); !errors.Is(err, step.want) {
			t.Errorf("put %q %q: %v, want %v", step.name, step.content, err, step.want)
		}
	}
	if content, _ := get(w, "a"); content != "1234567890" {
		t.Errorf("a refused upload left %q", content)
	}
	must(t, w.Delete("x"), w.Delete("a"))
	if free, err := w.Free(); free != (Size{10, 3}) {
		t.Errorf("free = %v, %v", free, err)
	}
}

func TestConcurrentUploadsShareTheQuota(t *testing.T) {
	w, _ := setUp(t, Size{Bytes: 35, Files: 100})
	var uploads sync.WaitGroup
	for i := range 12 {
		uploads.Go(func() { _, _, _ = w.Put(fmt.Sprint(i), strings.NewReader("1234567890"), 10) })
	}
	uploads.Wait()
	w.Changed()
	if used, err := w.Used(); used != (Size{30, 3}) {
		t.Errorf("used = %v, %v", used, err)
	}
}

func TestBrokenUploadKeepsTheOldFile(t *testing.T) {
	w, _ := setUp(t, Size{100, 10})
	must(t, put(w, "a", "old"))
	_, _, err := w.Put("a", io.MultiReader(strings.NewReader("half"), iotest.ErrReader(io.ErrUnexpectedEOF)), 50)
	if content, _ := get(w, "a"); err == nil || content != "old" {
		t.Errorf("%q, %v", content, err)
	}
}

func TestUploadsLeaveRoomOnTheDisk(t *testing.T) {
	w, _ := setUp(t, Size{100, 10})
	w.config.MinFreeDisk = 1 << 62
	if err := put(w, "a", "x"); err == nil || api.Explain(err).Code != api.DiskFull {
		t.Error(err)
	}
}

func TestALongListingIsCut(t *testing.T) {
	w, _ := setUp(t, Size{100, 10})
	must(t, put(w, "a", ""), put(w, "b", ""))
	if listing, err := w.List(".", 100); err != nil || len(listing.Files) != 1 || !listing.Truncated {
		t.Errorf("%+v, %v", listing, err)
	}
}

func TestNothingHidesFromTheQuota(t *testing.T) {
	w, _ := setUp(t, Size{100, 1000})
	must(t, put(w, "locked/sparse", ""), os.Truncate(w.at("locked/sparse"), 500), os.Chmod(w.at("locked"), 0), os.Chmod(w.path, 0o400))
	w.Changed()
	if used, err := w.Used(); used != (Size{500, 2}) {
		t.Errorf("used = %v, %v", used, err)
	}
	if _, err := w.Free(); !errors.Is(err, ErrQuota) {
		t.Errorf("over the quota: %v", err)
	}
	must(t, os.MkdirAll(w.at(strings.Repeat("d/", maxDepth+1)), 0o755))
	w.Changed()
	if _, err := w.Used(); !errors.Is(err, ErrTooDeep) {
		t.Errorf("deep nesting: %v", err)
	}
	must(t, w.Delete("d"), w.Delete("locked"), put(w, "a", "x"))
}
