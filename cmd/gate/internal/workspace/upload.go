package workspace

import (
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"
	"time"
)

// upload gathers a file outside the workspace, where no program can see it half-written.
type upload struct {
	workspace *Workspace
	file      *os.File
	replaced  int64 // the bytes of the file that it replaces, which need no new room
	written   int64
	reserved  int64
}

func (w *Workspace) startUpload(replaced int64) (*upload, error) {
	file, err := os.CreateTemp(w.config.Uploads, "")
	return &upload{workspace: w, file: file, replaced: replaced}, err
}

func (u *upload) receive(body io.Reader, length int64) (fs.FileInfo, error) {
	if err := u.reserve(length); err != nil {
		return nil, err
	}
	if _, err := io.Copy(u, body); err != nil {
		return nil, err
	}
	if err := u.file.Chmod(0o644); err != nil {
		return nil, err
	}
	if err := u.file.Sync(); err != nil {
		return nil, err
	}
	return u.file.Stat()
}

// Write charges the quota as the bytes come, since a chunked body has no length.
func (u *upload) Write(data []byte) (int, error) {
	if err := u.reserve(u.written + int64(len(data))); err != nil {
		return 0, err
	}
	free, err := freeDisk(u.file)
	if err != nil {
		return 0, err
	}
	// The quotas together may exceed the disk, which the audit log needs too.
	if free-int64(len(data)) < u.workspace.config.MinFreeDisk {
		return 0, syscall.ENOSPC
	}
	n, err := u.file.Write(data)
	u.written += int64(n)
	return n, err
}

func (u *upload) reserve(total int64) error {
	more := total - u.replaced - u.reserved
	if more <= 0 {
		return nil
	}
	if err := u.workspace.Reserve(Size{Bytes: more}); err != nil {
		return err
	}
	u.reserved += more
	return nil
}

// place looks again at what it replaces, which may have changed while the body arrived.
func (u *upload) place(root *os.Root, name string) (created bool, err error) {
	w := u.workspace
	defer w.lock()()
	w.promised.Bytes -= u.reserved
	u.reserved = 0
	if err := w.measure(); err != nil {
		return false, err
	}
	replaced, newFolders, err := survey(root, name)
	if err != nil {
		return false, err
	}
	growth := Size{u.written, 1 + newFolders}.minus(replaced)
	if err := w.room(growth); err != nil {
		return false, err
	}
	if err := u.moveTo(root, name); err != nil {
		w.measured = time.Time{}
		return false, err
	}
	w.setUsed(w.used.plus(growth))
	return replaced.Files == 0, nil
}

func (u *upload) moveTo(root *os.Root, name string) error {
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	folder, err := root.OpenFile(path.Dir(name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer folder.Close()
	return renameInto(u.file.Name(), folder, path.Base(name))
}

// discard ignores errors: the file is gone if it was placed, and a restart clears the rest.
func (u *upload) discard() {
	_ = u.file.Close()
	_ = os.Remove(u.file.Name())
	u.workspace.Release(Size{Bytes: u.reserved})
}
