// Package workspace reads and writes a user's folder on their behalf, within a quota.
//
// The folder's content is hostile: the user's programs can leave links, FIFOs
// and unreadable folders in it, and can swap them while a request is served.
// So every access goes through an os.Root, and what was opened is examined
// through its descriptor.
package workspace

import (
	"fmt"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gate/gate/cmd/gate/internal/api"
)

// The reasons for which an operation is refused.
var (
	ErrBadPath = api.BadRequest.Errorf("invalid path")
	ErrOutside = api.Forbidden.Errorf("the path leads out of the workspace")
	ErrNotFile = api.NotAFile.Errorf("not a regular file")
	ErrQuota   = api.WorkspaceQuota.Errorf("the workspace quota would be exceeded")
	ErrTooDeep = api.WorkspaceQuota.Errorf("folders are nested more than %d deep", maxDepth)
)

// measurementLife is how soon the files that an operator removes by hand stop counting.
const measurementLife = 30 * time.Second

// Size counts apparent bytes, and names of any kind.
type Size struct {
	Bytes int64 `json:"bytes"`
	Files int64 `json:"files"`
}

func (s Size) plus(other Size) Size  { return Size{s.Bytes + other.Bytes, s.Files + other.Files} }
func (s Size) minus(other Size) Size { return Size{s.Bytes - other.Bytes, s.Files - other.Files} }
func (s Size) positive() Size        { return Size{max(s.Bytes, 0), max(s.Files, 0)} }

// Config bounds a workspace.
type Config struct {
	// Quota is zero for a person's own folder, which is then never measured and keeps its permissions.
	Quota       Size
	Uploads     string // a folder on the same file system, in which uploads are gathered
	MinFreeDisk int64  // bytes that uploads must leave free there
	// Shared, if other servers use the folder too, is a file in which they all keep its measurement.
	Shared string
}

// Workspace is one user's folder.
type Workspace struct {
	path   string
	config Config

	estimate atomic.Pointer[Size]
	glanced  atomic.Int64 // when Shared was last read

	mu       sync.Mutex
	used     Size
	measured time.Time // zero when used is out of date
	promised Size      // to uploads and commits under way
}

// Open makes the folder if need be.
func Open(path string, config Config) (*Workspace, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	return New(path, config), nil
}

// New is for a folder that its caller makes.
func New(path string, config Config) *Workspace { return &Workspace{path: path, config: config} }

// Path is the folder.
func (w *Workspace) Path() string { return w.path }

// Used returns what the folder holds.
func (w *Workspace) Used() (Size, error) {
	defer w.lock()()
	err := w.measure()
	return w.used, err
}

// Estimate returns what the folder last held, without waiting for a walk or a deletion.
func (w *Workspace) Estimate() Size {
	if w.config.Shared != "" && time.Since(time.Unix(0, w.glanced.Load())) > glanceInterval {
		w.glance()
	}
	if used := w.estimate.Load(); used != nil {
		return *used
	}
	return Size{}
}

func (w *Workspace) setUsed(used Size) {
	w.used = used
	w.estimate.Store(&used)
}

// Free returns how much may still be added, or ErrQuota if the folder is over its quota already.
func (w *Workspace) Free() (Size, error) {
	defer w.lock()()
	if err := w.measure(); err != nil {
		return Size{}, err
	}
	if w.used.Bytes > w.config.Quota.Bytes || w.used.Files > w.config.Quota.Files {
		return Size{}, fmt.Errorf("%w: it holds %d bytes and %d files already", ErrQuota, w.used.Bytes, w.used.Files)
	}
	return w.free(), nil
}

// Changed notes that a program has written to the folder.
func (w *Workspace) Changed() {
	defer w.lock()()
	w.measured = time.Time{}
}

// MeasuredSince reports whether the present measurement is younger than moment.
func (w *Workspace) MeasuredSince(moment time.Time) bool {
	defer w.lock()()
	return w.measured.After(moment)
}

// Reserve sets room aside for a growth that is about to be written, until Release.
func (w *Workspace) Reserve(growth Size) error {
	growth = growth.positive()
	if growth == (Size{}) {
		return nil
	}
	defer w.lock()()
	if err := w.measure(); err != nil {
		return err
	}
	if err := w.room(growth); err != nil {
		return err
	}
	w.promised = w.promised.plus(growth)
	return nil
}

// Fits fails with ErrQuota if there is no room for the growth now.
func (w *Workspace) Fits(growth Size) error {
	err := w.Reserve(growth)
	if err == nil {
		w.Release(growth)
	}
	return err
}

// Release gives back what Reserve set aside.
func (w *Workspace) Release(growth Size) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.promised = w.promised.minus(growth.positive())
}

func (w *Workspace) metered() bool { return w.config.Quota != Size{} }

func (w *Workspace) free() Size { return w.config.Quota.minus(w.used).minus(w.promised).positive() }

func (w *Workspace) room(growth Size) error {
	if free := w.free(); w.metered() && (growth.Bytes > free.Bytes || growth.Files > free.Files) {
		return fmt.Errorf("%w: %d bytes and %d files are left", ErrQuota, free.Bytes, free.Files)
	}
	return nil
}

func (w *Workspace) measure() error {
	if !w.metered() || time.Since(w.measured) < measurementLife {
		return nil
	}
	var used Size
	err := w.walk(".", func(_ string, info fs.FileInfo) error {
		used = used.plus(sizeOf(info))
		return nil
	})
	if err == nil {
		w.setUsed(used)
		w.measured = time.Now()
	}
	return err
}

func sizeOf(info fs.FileInfo) Size {
	if !info.Mode().IsRegular() {
		return Size{Files: 1}
	}
	return Size{info.Size(), 1}
}

func (w *Workspace) openRoot() (*os.Root, error) {
	// A program can take the permissions off its own working folder.
	if info, err := os.Stat(w.path); err == nil && w.metered() && info.Mode().Perm()&0o700 != 0o700 {
		if err := os.Chmod(w.path, 0o700); err != nil {
			return nil, err
		}
	}
	return os.OpenRoot(w.path)
}
