//go:build linux && (amd64 || arm64)

package workspace

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// Growth is what a run added, less what it removed.
type Growth struct {
	Bytes int64 `json:"bytes"`
	Files int   `json:"files"`
}

func (g *Growth) add(from, to *State) {
	g.Bytes += to.bytes() - from.bytes()
	if from == nil && to != nil {
		g.Files++
	} else if from != nil && to == nil {
		g.Files--
	}
}

func (g Growth) fits(quota Growth) bool { return g.Bytes <= quota.Bytes && g.Files <= quota.Files }

// fate is what becomes of a change when its run ends.
type fate int

const (
	stays fate = iota
	goesAside
	// isDropped is for new files beyond the quota, which the history does not take either.
	isDropped
)

// companions are the endings of files that belong to a database. Beside an older or newer state of it they corrupt it.
var companions = []string{"-wal", "-shm", "-journal", ".wal"}

// plan gives each change its fate. If the run was stopped, or would leave half of a move, every file that existed before
// goes back to what it was, unless another program wrote to it too. It reports whether that happened.
// diverted says that further changes were set aside as they were made.
func plan(changes []Change, stopped, diverted bool, quota Growth) (fates []fate, heldBack bool) {
	p := newPlanner(changes)
	guarded := diverted || slices.ContainsFunc(changes, func(c Change) bool { return c.Guarded })
	heldBack = stopped || guarded && slices.ContainsFunc(changes, func(c Change) bool {
		return c.From != nil && c.From.kind() != c.To.kind() || c.From.isLeaf() && !c.From.isSameFile(c.To) && !c.Guarded
	})
	for i, change := range changes {
		if change.Guarded && !change.Shared || heldBack && change.From != nil && p.canGoBack(i) {
			p.fates[i] = goesAside
		}
	}
	if heldBack {
		p.takeAlong()
	}
	if stopped {
		p.trim(quota)
	}
	p.clearFolders()
	return p.fates, heldBack
}

type planner struct {
	changes []Change
	fates   []fate
	index   map[string]int
}

func newPlanner(changes []Change) planner {
	p := planner{changes, make([]fate, len(changes)), make(map[string]int, len(changes))}
	for i, change := range changes {
		p.index[change.name()] = i
	}
	return p
}

// isShared reports whether another program wrote to a file or to its family.
func (p planner) isShared(i int) bool {
	return p.changes[i].Shared || slices.ContainsFunc(p.family(p.changes[i].name()), func(member int) bool { return p.changes[member].Shared })
}

// family lists the changes to a database and its companions.
func (p planner) family(name string) (members []int) {
	for _, ending := range companions {
		name = strings.TrimSuffix(name, ending)
	}
	for _, ending := range append([]string{""}, companions...) {
		if i, found := p.index[name+ending]; found {
			members = append(members, i)
		}
	}
	return members
}

// above finds the nearest change to a folder that holds name.
func (p planner) above(name string) (int, bool) {
	for name != "." && name != "/" {
		name = path.Dir(name)
		if i, found := p.index[name]; found {
			return i, true
		}
	}
	return 0, false
}

// canGoBack is asked of folders before their content.
func (p planner) canGoBack(i int) bool {
	if parent, found := p.above(p.changes[i].name()); found && p.fates[parent] == stays && !p.changes[parent].To.isFolder() {
		return false
	}
	return !p.isShared(i)
}

// takeAlong sets aside the new names that cannot stay once the old ones are back: those of moved files, a database's
// companions, and whatever is in a folder that took a file's place.
func (p planner) takeAlong() {
	returning := map[FileID]bool{}
	for i, change := range p.changes {
		if p.fates[i] == goesAside && change.From != nil {
			returning[change.From.FileID] = true
		}
	}
	blocked := make([]bool, len(p.changes))
	for i, change := range p.changes {
		parent, found := p.above(change.name())
		blocked[i] = found && (blocked[parent] || p.fates[parent] == goesAside && p.changes[parent].From.isLeaf())
		if change.From != nil || change.To == nil {
			continue
		}
		withDatabase := slices.ContainsFunc(p.family(change.name()), func(member int) bool {
			return p.fates[member] == goesAside && p.changes[member].From.isFile() && strings.HasPrefix(change.name(), p.changes[member].name())
		})
		if returning[change.To.FileID] || blocked[i] || withDatabase {
			p.fates[i] = goesAside
		}
	}
}

// trim drops the largest new files, and the deepest folders, until the rest fits the quota.
func (p planner) trim(quota Growth) {
	old := map[FileID]bool{}
	var added []int
	for i, change := range p.changes {
		if change.From != nil {
			old[change.From.FileID] = true
		} else if change.To != nil && p.fates[i] == stays && !change.Shared {
			added = append(added, i)
		}
	}
	slices.SortStableFunc(added, func(a, b int) int { return cmp.Compare(p.changes[a].To.bytes(), p.changes[b].To.bytes()) })
	var growth Growth
	for _, i := range added {
		if to := p.changes[i].To; !old[to.FileID] {
			if growth.add(nil, to); !growth.fits(quota) {
				p.fates[i] = isDropped
			}
		}
	}
}

// clearFolders lets a new folder stay if anything in it does.
func (p planner) clearFolders() {
	for i, change := range slices.Backward(p.changes) {
		if parent, found := p.above(change.name()); found && p.fates[i] == stays && change.To != nil && !p.changes[parent].From.isFolder() {
			p.fates[parent] = stays
		}
	}
}
