//go:build linux && (amd64 || arm64)

package workspace

import (
	"maps"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// journal saves old states just before they are changed, and tells afterwards what has changed.
type journal struct {
	tree *tree
	// log takes each record before the change that it protects is made.
	log      func(record) error
	contents contents
	// twins is nil where the caller names all of a file's names itself.
	twins *twins
	// saveless is set where nothing that the program changes is the user's.
	saveless bool

	before map[string]*State
	files  map[FileID]*file
	// foreign marks the names that another program has written since the run ended.
	foreign map[string]bool
}

// file is what a journal knows of something that is not a folder.
type file struct {
	// original is nil if the program made the file.
	original *State
	names    []string
	// moved is set once it has gained or lost a name.
	moved bool
	// watched is set once gate looks out for its other writers.
	watched bool
	fileRecord
}

// record is one line of a journal's log. A later line about a file replaces an earlier one.
type record struct {
	Name    rawText     `json:"name,omitempty"`
	Foreign bool        `json:"foreign,omitempty"`
	Was     *State      `json:"was,omitempty"`
	File    *fileRecord `json:"file,omitempty"`
}

type fileRecord struct {
	FileID
	// Written is set once the content is saved, but for its first Common bytes, which no write may reach.
	Written bool  `json:"written,omitempty"`
	Common  int64 `json:"common,omitempty"`
	Shared  bool  `json:"shared,omitempty"`
	// Overwritable is set once the file is opened for more than appending.
	Overwritable bool `json:"overwritable,omitempty"`
}

func newJournal(tree *tree, contents contents, log func(record) error) *journal {
	return &journal{
		tree: tree, contents: contents, log: log, before: map[string]*State{}, files: map[FileID]*file{}, foreign: map[string]bool{},
	}
}

// replay takes in one record.
func (j *journal) replay(r record) {
	if r.File != nil {
		if known := j.files[r.File.FileID]; known != nil {
			known.fileRecord = *r.File
		}
		return
	}
	name := string(r.Name)
	if r.Foreign {
		j.foreign[name] = true
		return
	}
	j.before[name] = r.Was
	if !r.Was.isLeaf() {
		return
	}
	if j.files[r.Was.FileID] == nil {
		j.files[r.Was.FileID] = &file{original: r.Was, fileRecord: fileRecord{FileID: r.Was.FileID}}
	}
	known := j.files[r.Was.FileID]
	known.names = append(known.names, name)
}

func (j *journal) write(r record) error {
	if err := j.log(r); err != nil {
		return err
	}
	j.replay(r)
	return nil
}

// remember records what name stands for, unless that is known already.
func (j *journal) remember(name string, state *State) error {
	if _, known := j.before[name]; known {
		return nil
	}
	if state.isLeaf() && j.files[state.FileID] != nil && j.files[state.FileID].original != nil {
		state = j.files[state.FileID].original // it may have changed since, under another name
	}
	return j.write(record{Name: rawText(name), Was: state})
}

// touch must come before any change to a name or to its file. It gives the present state, and the file unless that is
// absent or a folder.
func (j *journal) touch(name string) (*State, *file, error) {
	before, known := j.before[name]
	state, err := j.tree.look(name, !known)
	if err != nil {
		return nil, nil, err
	}
	isNew := state.isLeaf() && j.files[state.FileID] == nil
	if err := j.remember(name, state); err != nil || !state.isLeaf() {
		return state, nil, err
	}
	switch {
	case isNew && known:
		// What the program puts in an old file's place is adopted at once, so this is somebody else's.
		j.files[state.FileID] = &file{fileRecord: fileRecord{FileID: state.FileID, Shared: before != nil}}
	case isNew:
		err = j.rememberTwins(state)
	}
	return state, j.files[state.FileID], err
}

func (j *journal) rememberTwins(state *State) error {
	if j.twins == nil {
		return nil
	}
	for _, twin := range j.twins.of(state) {
		if err := j.remember(twin, state); err != nil {
			return err
		}
	}
	return nil
}

// adopt notes that the program has just made name.
func (j *journal) adopt(name string) {
	if j.before[name] == nil {
		return
	}
	if state, _ := j.tree.glance(name); state.isLeaf() && j.files[state.FileID] == nil {
		j.files[state.FileID] = &file{fileRecord: fileRecord{FileID: state.FileID}}
	}
}

// made reports whether the file at name is the program's own work.
func (j *journal) made(name string, state *State) bool {
	if known := j.files[state.FileID]; known != nil {
		return known.original == nil && !known.Shared
	}
	before, touched := j.before[name]
	return touched && !before.isLeaf()
}

func (j *journal) update(f *file, change func(*fileRecord)) error {
	updated := f.fileRecord
	if change(&updated); updated == f.fileRecord {
		return nil
	}
	return j.write(record{File: &updated})
}

// saveContent must come before a write to an old file. No write may then fall within its first common bytes.
func (j *journal) saveContent(name string, f *file, common int64) error {
	if f == nil || !f.original.isFile() || f.Written && f.Common <= common {
		return nil
	}
	if !j.saveless && (common == 0 || common < f.original.Size) {
		source, err := j.tree.open(name, unix.O_RDONLY)
		if err != nil {
			return err
		}
		defer source.Close()
		if err := j.contents.save(source, f.original, common); err != nil {
			return err
		}
	}
	return j.update(f, func(r *fileRecord) { r.Written, r.Common = true, common })
}

// saveForMove must come before a file gains or loses a name: an unsaved start is safe only under the names that it had.
func (j *journal) saveForMove(name string, f *file) error {
	if f.moved = true; !f.Written {
		return nil
	}
	return j.saveContent(name, f, 0)
}

// saveForRemoval must come before a name is removed or replaced.
func (j *journal) saveForRemoval(name string) error {
	state, f, err := j.touch(name)
	if err != nil || f == nil || !f.original.isFile() || j.saveless {
		return err
	}
	if err := j.saveForMove(name, f); err != nil || state.links > 1 && j.nameOf(f, name) != "" {
		return err
	}
	// The file itself is best: it costs nothing, and whoever has it open still has it after a rollback.
	keep := func(entry string) error { return unix.Link(entry, j.contents.link(f.FileID)) }
	if state.links == 1 && j.tree.at(name, keep) == nil {
		return nil
	}
	return j.saveContent(name, f, 0)
}

// nameOf finds a name that the file has now.
func (j *journal) nameOf(f *file, except string) string {
	for _, name := range slices.Backward(f.names) {
		if name != except {
			if state, _ := j.tree.glance(name); state.isLeaf() && state.FileID == f.FileID {
				return name
			}
		}
	}
	return ""
}

// changes compares the journal with the disk. They are sorted, with each folder before its content.
func (j *journal) changes() ([]Change, error) {
	var changes []Change
	for _, name := range slices.SortedFunc(maps.Keys(j.before), compareNames) {
		now, err := j.tree.observe(name)
		if err != nil {
			return nil, err
		}
		change := Change{Name: rawText(name), From: j.before[name], To: now, Shared: j.foreign[name]}
		if now.isLeaf() {
			j.describe(&change)
		}
		changes = append(changes, change)
	}
	j.markTaken(changes)
	return withoutIdle(changes), nil
}

// markTaken marks the names of each old file that is neither here nor saved. Moving a file saves nothing and removing
// it does, so another program has taken it away or replaced it.
func (j *journal) markTaken(changes []Change) {
	present, taken := map[FileID]bool{}, map[string]*State{}
	for _, change := range changes {
		if change.To != nil {
			present[change.To.FileID] = true
		}
	}
	for id, f := range j.files {
		if f.original.isFile() && !present[id] && !exists(j.contents.link(id)) && !exists(j.contents.copy(f.original, 0)) {
			for _, name := range f.names {
				taken[name] = f.original
			}
		}
	}
	for i, change := range changes {
		if file := taken[change.name()]; file != nil && (change.To != nil || file.isSameFile(change.From)) {
			changes[i].Shared = true
		}
	}
}

func (j *journal) describe(change *Change) {
	f := j.files[change.To.FileID]
	if f == nil {
		return
	}
	change.Shared = change.Shared || f.Shared
	if f.original == nil {
		return
	}
	change.To.Version = f.original.Version
	if f.Written && j.isRewritten(change.name(), change.To, f) {
		change.To.Version++
		if f.Common == f.original.Size && f.Common <= maxDiffedFile {
			_ = j.saveContent(change.name(), f, 0) // a diff needs both sides whole
		}
		change.Common, change.Appended = f.Common, !f.Overwritable && change.To.Size > f.original.Size
	}
}

func (j *journal) isRewritten(name string, now *State, f *file) bool {
	if now.Size != f.original.Size || now.Modified != f.original.Modified {
		return true
	}
	// A program can put the time back, and a coarse clock may not have moved.
	const clockStep, worthReading = 20e6, 1 << 20
	if f.Common > 0 || now.Touched == f.original.Touched && (now.Size > worthReading || j.savedAt(f)-now.Touched > clockStep) {
		return false
	}
	saved, err := os.Open(j.contents.copy(f.original, 0))
	if err != nil {
		return true
	}
	defer saved.Close()
	return !j.tree.holds(name, saved)
}

func (j *journal) savedAt(f *file) int64 {
	var stat unix.Stat_t
	_ = unix.Stat(j.contents.copy(f.original, 0), &stat)
	return stat.Mtim.Nano()
}

// withoutIdle drops the names that stayed as they were, unless their file changed under another name.
func withoutIdle(changes []Change) []Change {
	involved := map[FileID]bool{}
	for _, change := range changes {
		for _, state := range []*State{change.From, change.To} {
			if state.isLeaf() && !change.isNothing() {
				involved[state.FileID] = true
			}
		}
	}
	return slices.DeleteFunc(changes, func(c Change) bool { return c.isNothing() && (!c.From.isLeaf() || !involved[c.From.FileID]) })
}
