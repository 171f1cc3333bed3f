//go:build linux && (amd64 || arm64)

package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/guard"
	"github.com/gate/gate/runner/internal/paths"
)

// Config describes what one sandbox may do to the user's files.
type Config struct {
	guard.Config
	Store Store
	// Preview, if set, is the host's path to an overlay or a copy that the program sees in place of the workspace.
	// Its changes reach the workspace at the end, or never in a dry run.
	Preview string
	DryRun  bool
	// Copy is set if Preview is an empty folder that is to become a copy.
	Copy *Copying
	// Hold is given a file to keep open for as long as the program may run, and nil to let it go.
	Hold func(*os.File) error
}

// Workspace stands between a program and the user's files, for one run or for many steps. It is safe for concurrent use.
type Workspace struct {
	config Config
	// tree is what the program sees, and host the workspace itself. They are one unless there is a preview.
	tree, host *tree
	mirror     *mirror
	secrets    *guard.Secrets

	touched atomic.Bool
	mutex   sync.Mutex
	step    *step
	// shared marks the files that had another writer in the last step.
	shared map[FileID]bool
}

// step is what a workspace knows between one Begin and the next End.
type step struct {
	Stretch
	began time.Time
	twins twins
	// hidden and refused collect the names that the program was not allowed to read, and to change.
	hidden, refused map[string]bool
	guard           *guard.Writes
	// copied is set once the mirror is ready for the step.
	copied bool

	// These are set by the first change.
	draft   *draft
	journal *journal
	preview *preview

	writers  writers
	diverted map[string]*diversion
	settings map[string]string
	// files counts the names that were added, less those removed. overflowed says that one too many was asked for.
	files      int
	overflowed bool
	failure    error
}

// Stretch describes a run or a step.
type Stretch struct {
	Action Action
	Label  string
	Quota  Growth
}

// New costs a few system calls. Nothing is walked, and nothing is written until the program changes a file.
func New(config Config, first Stretch) (*Workspace, error) {
	t, err := openTree(cmp.Or(config.Preview, config.Workspace))
	if err != nil {
		return nil, err
	}
	w := &Workspace{config: config, tree: t, host: t, secrets: guard.NewSecrets(config.Config)}
	if config.Preview != "" {
		if w.host, err = openTree(config.Workspace); err != nil {
			t.close()
			return nil, err
		}
	}
	if config.Copy != nil {
		w.mirror = &mirror{Copying: *config.Copy, host: w.host, copy: t}
	}
	w.reset(first)
	return w, nil
}

func (w *Workspace) reset(stretch Stretch) {
	w.touched.Store(w.mirror != nil)
	w.step = &step{
		Stretch: stretch, began: time.Now(), twins: twins{tree: w.tree}, hidden: map[string]bool{}, refused: map[string]bool{},
		diverted: map[string]*diversion{}, settings: map[string]string{},
	}
	if w.mirror != nil {
		w.step.twins.tree = w.host
	}
}

// Close must follow the last End.
func (w *Workspace) Close() {
	w.tree.close()
	w.host.close()
}

// History gives the workspace's past.
func (w *Workspace) History() History { return History{w.config.Store, w.config.Workspace, w.secrets} }

// Name gives the name of an absolute path, and the folder that the run may change which holds it. That is "" if none does.
func (w *Workspace) Name(absolute string) (name, root string) {
	if name, found := paths.Relative(absolute, w.config.Workspace); found {
		return cmp.Or(name, "."), w.config.Workspace
	}
	for _, dir := range w.config.Write {
		if paths.Within(absolute, dir) {
			return absolute, dir
		}
	}
	return "", ""
}

// IsBelow reports whether any of the user's folders that the program sees lies in dir.
func (w *Workspace) IsBelow(dir string) bool {
	inside := func(root string) bool { return paths.Within(root, dir) }
	return inside(w.config.Workspace) || slices.ContainsFunc(w.config.Write, inside) || slices.ContainsFunc(w.config.Read, inside)
}

// IsPrivate reports whether an absolute path is out of every program's reach.
func (w *Workspace) IsPrivate(absolute string) bool {
	return slices.ContainsFunc(w.config.Private, func(dir string) bool { return paths.Within(absolute, dir) })
}

// Begin names the run or step that starts now.
func (w *Workspace) Begin(stretch Stretch) error {
	defer w.enter()()
	w.step.Stretch, w.step.began = stretch, time.Now()
	if w.step.draft != nil {
		w.step.draft.Label, w.step.draft.Quota = stretch.Label, stretch.Quota
	}
	if w.mirror == nil {
		return nil
	}
	err := w.refresh()
	w.step.copied = err == nil
	return err
}

// enter starts an exported method, and returns what ends it.
func (w *Workspace) enter() (leave func()) {
	w.mutex.Lock()
	return w.leave
}

func (w *Workspace) leave() {
	w.tree.relock()
	w.mutex.Unlock()
}

// record runs save on the step's journal. If that fails, the change that it was to protect must not be made.
func (w *Workspace) record(save func(*journal) error) error {
	s := w.step
	err := w.openJournal()
	if err == nil {
		err = save(s.journal)
		w.tree.relock() // the program's call must meet the modes that the program sees
		if err == nil || errors.Is(err, unix.EACCES) || errors.Is(err, unix.ENAMETOOLONG) {
			return err
		}
	}
	s.failure = cmp.Or(s.failure, fmt.Errorf("the history cannot save what the run would change, so its changes were taken back: %w", err))
	if isFull(err) {
		return unix.ENOSPC
	}
	return unix.EIO
}

func (w *Workspace) openJournal() (err error) {
	s := w.step
	if s.journal != nil {
		return nil
	}
	w.touched.Store(true)
	entry := Entry{Workspace: rawText(w.config.Workspace), Action: s.Action, Label: s.Label, Trusted: w.secrets.OpensAny()}
	if w.config.DryRun {
		entry.Action = DryRun
	}
	if w.config.Preview != "" {
		s.preview = &preview{w.host, map[string]*State{}, map[string]bool{}}
	}
	if s.draft, err = w.config.Store.begin(w.host, entry, s.Quota); err != nil {
		return err
	}
	s.journal = newJournal(w.tree, s.draft.contents(), w.log)
	s.journal.twins, s.journal.saveless = &s.twins, s.preview != nil
	return w.config.Hold(s.draft.alive)
}

func (w *Workspace) log(r record) error {
	s, name := w.step, string(r.Name)
	if r.Was != nil && guard.MayHoldSettings(name, true) {
		s.settings[name] = settingsOf(w.tree, name, r.Was)
	}
	if s.preview != nil {
		return s.preview.note(name)
	}
	return s.draft.write(r)
}

// Untouched reports whether the program has changed nothing so far. Unlike the other methods, it never waits.
func (w *Workspace) Untouched() bool { return !w.touched.Load() }

// Growth measures the names that the program has touched. It also notices their other writers, so call it often.
func (w *Workspace) Growth() (growth Growth) {
	leave := w.enter()
	s := w.step
	if s.copied {
		defer leave()
		return w.mirror.growth()
	}
	var names []string
	if s.journal != nil {
		w.markShared(append(s.writers.shared(), s.writers.stillOpen(s.journal)...))
		names = slices.Collect(maps.Keys(s.journal.before))
	}
	for _, each := range s.diverted {
		now, _ := w.tree.glance(each.path)
		growth.add(each.from, now)
	}
	overflowed := s.overflowed
	leave()
	for some := range slices.Chunk(names, 64) { // so that the program's calls get their turn
		leave := w.enter()
		for _, name := range some {
			now, _ := w.tree.glance(name)
			growth.add(s.journal.before[name], now)
		}
		leave()
	}
	if overflowed {
		growth.Files = max(growth.Files, s.Quota.Files+1)
	}
	return growth
}

func (w *Workspace) markShared(files []*file) {
	for _, f := range files {
		_ = w.record(func(j *journal) error { return j.update(f, func(r *fileRecord) { r.Shared = true }) })
	}
}

// Outcome is what became of a run's or a step's changes.
type Outcome struct {
	// Entry is never nil. Its ID is empty if the history did not keep it.
	*Entry
	// Hidden are the secrets that the program tried to read, or all that its copy lacked, and Refused the locked names that it tried to change.
	Hidden, Refused []string
	// Unfinished are the protected files whose stand-ins a paused program has open for writing.
	Unfinished []string
	// HeldBack says that all changes to existing files were taken back.
	HeldBack bool
	// Dropped counts the changes that there was no room to set aside.
	Dropped int
	// Diff shows a preview's changes.
	Diff string
}

// End closes the run or step, while the program is paused or gone. A stopped one is rolled back, and keeps as many new
// files as fit room. diffLimit bounds a preview's diff.
func (w *Workspace) End(stopped bool, room Growth, diffLimit int64) (Outcome, error) {
	defer w.enter()()
	s := w.step
	defer w.reset(s.Stretch)
	outcome := Outcome{Entry: &Entry{}, Hidden: slices.Sorted(maps.Keys(s.hidden)), Refused: slices.Sorted(maps.Keys(s.refused))}
	if s.copied {
		outcome.Hidden = w.mirror.secrets()
		if err := w.compare(); err != nil {
			s.failure = cmp.Or(s.failure, fmt.Errorf("cannot read what the run changed in its copy of the workspace: %w", err))
		}
	}
	if s.journal == nil {
		return outcome, s.failure
	}
	defer func() { _ = w.config.Hold(nil) }()
	s.draft.Stopped, s.draft.Quota = stopped || s.failure != nil, room
	outcome.Entry = &s.draft.Entry
	w.noteOtherWriters(stopped)
	outcome.Unfinished = w.unfinishedDiversions()
	diverted, err := w.divertedChanges()
	if s.preview != nil {
		err = w.endPreview(&outcome, diverted, diffLimit)
		return outcome, errors.Join(s.failure, err)
	}
	e := ending{draft: s.draft, journal: s.journal, judge: w.judge, diverted: diverted}
	e.Stopped = e.Stopped || err != nil
	err = errors.Join(s.failure, err, e.conclude())
	outcome.HeldBack, outcome.Dropped = e.heldBack, e.dropped
	return outcome, err
}

func (w *Workspace) noteOtherWriters(gone bool) {
	s := w.step
	w.markShared(s.writers.shared())
	s.writers.close()
	w.shared = map[FileID]bool{}
	for id, f := range s.journal.files {
		if name := ""; gone && f.Written && !f.Shared {
			if name = s.journal.nameOf(f, ""); name != "" && isOpenForWriting(w.tree, name) {
				w.markShared([]*file{f})
			}
		}
		if f.Shared {
			w.shared[id] = true
		}
	}
}

// judge marks what only the end of a run can show.
func (w *Workspace) judge(change *Change) {
	s, name := w.step, change.name()
	if change.From != nil && change.To.isLeaf() && s.journal.files[change.To.FileID] == nil && s.preview == nil {
		change.Shared = true // another program replaced it
	}
	links := linkJudge{w.config.Workspace, w.config.Write, s.journal}
	change.Guarded = (links.leadsOut(*change) ||
		guard.MayHoldSettings(name, change.From != nil) && settingsOf(w.tree, name, change.To) != s.settings[name]) &&
		!change.Shared && !w.guard().Opened(name)
}

func (w *Workspace) guard() *guard.Writes {
	if w.step.guard == nil {
		w.step.guard = guard.NewWrites(w.config.Config)
	}
	return w.step.guard
}
