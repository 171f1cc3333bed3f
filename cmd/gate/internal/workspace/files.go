package workspace

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"
	"time"

	"github.com/gate/gate/cmd/gate/internal/api"
)

// Entry describes one name in a workspace.
type Entry struct {
	Path     string    `json:"path"`
	Type     string    `json:"type"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified"`
}

func newEntry(name string, info fs.FileInfo) Entry {
	kind := "other"
	switch mode := info.Mode(); {
	case mode.IsRegular():
		kind = "file"
	case mode.IsDir():
		kind = "directory"
	case mode&fs.ModeSymlink != 0:
		kind = "link"
	}
	// A program can set a time that JSON cannot hold.
	modified := info.ModTime().UTC()
	if modified.Year() < 0 || modified.Year() > 9999 {
		modified = time.Time{}
	}
	return Entry{name, kind, sizeOf(info).Bytes, modified}
}

func checkPath(name string) error {
	if !fs.ValidPath(name) || name == "." || strings.ContainsRune(name, 0) {
		return fmt.Errorf("%w: give a relative UTF-8 path without empty, . or .. parts", ErrBadPath)
	}
	return nil
}

func (w *Workspace) openRootFor(name string) (*os.Root, error) {
	if err := checkPath(name); err != nil {
		return nil, err
	}
	return w.openRoot()
}

// explain words the kernel's and os.Root's refusals of name, without the host's own paths.
func explain(name string, err error) error {
	switch {
	case escapes(err):
		return ErrOutside
	case errors.Is(err, fs.ErrNotExist):
		return api.NotFound.Errorf("there is no %q in the workspace", name)
	case errors.Is(err, fs.ErrPermission):
		return api.Forbidden.Errorf("the permissions of %q or its folder do not allow this", name)
	case errors.Is(err, syscall.ENOSPC):
		return api.DiskFull.Errorf("the workspace's disk is full")
	case errors.Is(err, syscall.ENAMETOOLONG), errors.Is(err, syscall.ELOOP):
		return fmt.Errorf("%w: a name is too long, or links form a loop", ErrBadPath)
	case errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.EEXIST):
		return fmt.Errorf("%w: a part of the path is not a folder", ErrNotFile)
	case errors.Is(err, syscall.EISDIR), errors.Is(err, syscall.ENXIO):
		return ErrNotFile
	}
	return err
}

// Listing is the content of a folder and of those below it.
type Listing struct {
	Files     []Entry `json:"files"`
	Truncated bool    `json:"truncated"`
}

// List lists the folder, which is "." for the whole workspace, until its JSON form has about maxBytes.
func (w *Workspace) List(folder string, maxBytes int) (Listing, error) {
	list := Listing{Files: []Entry{}}
	if err := checkPath(folder); err != nil && folder != "." {
		return list, err
	}
	err := w.walk(folder, func(name string, info fs.FileInfo) error {
		if maxBytes -= len(name) + 80; maxBytes < 0 {
			return fs.SkipAll
		}
		list.Files = append(list.Files, newEntry(name, info))
		return nil
	})
	if list.Truncated = maxBytes < 0; list.Truncated {
		return list, nil
	}
	return list, explain(folder, err)
}

// Get opens a regular file for reading. Links are followed while they stay inside.
func (w *Workspace) Get(name string) (*os.File, Entry, error) {
	root, err := w.openRootFor(name)
	if err != nil {
		return nil, Entry{}, err
	}
	defer root.Close()
	// O_NONBLOCK keeps a FIFO from holding the request for ever.
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, Entry{}, explain(name, err)
	}
	info, err := file.Stat()
	if err == nil {
		err = w.checkPrivate(info)
	}
	if err != nil {
		return nil, Entry{}, errors.Join(err, file.Close())
	}
	return file, newEntry(name, info), nil
}

// checkPrivate accepts a regular file all of whose hard links are in the workspace.
func (w *Workspace) checkPrivate(file fs.FileInfo) error {
	if !file.Mode().IsRegular() {
		return ErrNotFile
	}
	missing := linkCount(file)
	if missing <= 1 {
		return nil
	}
	err := w.walk(".", func(_ string, info fs.FileInfo) error {
		if os.SameFile(info, file) {
			missing--
		}
		return nil
	})
	if err == nil && missing > 0 {
		return ErrOutside
	}
	return err
}

// Delete removes a file, a link or a whole folder.
func (w *Workspace) Delete(name string) error {
	root, err := w.openRootFor(name)
	if err != nil {
		return err
	}
	defer root.Close()
	defer w.lock()()
	info, err := root.Lstat(name)
	if err != nil {
		return explain(name, err)
	}
	err = root.RemoveAll(name)
	w.setUsed(w.used.minus(sizeOf(info)).positive())
	if err != nil || info.IsDir() {
		w.measured = time.Time{}
	}
	return explain(name, err)
}

// Put stores body under name, whole or not at all, and makes the folders above it.
// A link of that name is replaced, never written through. A negative length is unknown.
func (w *Workspace) Put(name string, body io.Reader, length int64) (entry Entry, created bool, err error) {
	root, err := w.openRootFor(name)
	if err != nil {
		return Entry{}, false, err
	}
	defer root.Close()
	if strings.Count(name, "/") >= maxDepth {
		return Entry{}, false, ErrTooDeep
	}
	replaced, _, err := survey(root, name)
	if err != nil {
		return Entry{}, false, explain(name, err)
	}
	up, err := w.startUpload(replaced.Bytes)
	if err != nil {
		return Entry{}, false, explain(name, err)
	}
	defer up.discard()
	info, err := up.receive(body, length)
	if err != nil {
		return Entry{}, false, explain(name, err)
	}
	created, err = up.place(root, name)
	return newEntry(name, info), created, explain(name, err)
}

// survey returns the size of what a file at name would replace, and how many folders it lacks.
func survey(root *os.Root, name string) (replaced Size, newFolders int64, err error) {
	info, err := root.Lstat(name)
	switch {
	case err == nil && info.IsDir():
		return Size{}, 0, ErrNotFile
	case err == nil:
		return sizeOf(info), 0, nil
	case !errors.Is(err, fs.ErrNotExist):
		return Size{}, 0, err
	}
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		if _, err := root.Stat(folder); err == nil {
			break
		}
		newFolders++
	}
	return Size{}, newFolders, nil
}
