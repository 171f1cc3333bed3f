//go:build linux && (amd64 || arm64)

package workspace

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"golang.org/x/sys/unix"
)

var unlimited = Growth{math.MaxInt64, math.MaxInt}

// ending turns a journal into an entry, taking back what must not stay.
type ending struct {
	*draft
	journal *journal
	// judge marks changes as guarded or shared.
	judge func(*Change)
	// diverted are the changes that never reached the workspace.
	diverted []Change
	// forgetful says that diverted holds whatever is taken back, too.
	forgetful bool

	heldBack bool
	// dropped counts the files and contents that were neither kept nor set aside.
	dropped int
}

var errUnexamined = errors.New("the workspace cannot be examined; gate keeps the old files, and will restore them once it can")

func isFull(err error) bool { return errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) }

// conclude always leaves the workspace old or new. If it cannot yet, the draft stays for the next gate.
func (e *ending) conclude() error {
	defer e.journal.tree.relock()
	failure := e.settle(e.Quota, e.store.Off)
	if isFull(failure) {
		// The user's old files come before anything that the run made.
		e.Stopped = true
		e.contents().tidy(idsOf(e.originals()))
		if failure = e.settle(Growth{}, true); isFull(failure) {
			e.abandon()
			return fmt.Errorf("the disk is too full to restore the workspace; free some space and gate will do it next time: %w", failure)
		}
	}
	if errors.Is(failure, errUnexamined) {
		e.abandon()
		e.ID = ""
		return failure
	}
	if e.forgetful {
		e.Aside = nil
	}
	e.Aside = append(e.Aside, e.diverted...)
	e.saveForDiffs()
	err := e.shelve()
	if err != nil && !e.Stopped {
		e.Stopped, e.Aside, e.diverted = true, nil, nil
		return errors.Join(fmt.Errorf("the run's changes were taken back, because the history cannot record them: %w", err), e.conclude())
	} else if err != nil {
		e.abandon()
		e.ID = ""
	}
	return errors.Join(failure, err)
}

func (e *ending) originals() (changes []Change) {
	for _, state := range e.journal.before {
		changes = append(changes, Change{From: state})
	}
	return changes
}

func (e *ending) survey() ([]Change, error) {
	changes, err := e.journal.changes()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errUnexamined, err)
	}
	for i := range changes {
		e.judge(&changes[i])
	}
	shareMoves(changes)
	return changes, nil
}

// shareMoves marks the other half of each move of which one is shared, so that the two stay or go together.
func shareMoves(changes []Change) {
	moved := func(change Change) (ids []FileID) {
		for _, state := range []*State{change.From, change.To} {
			if state.isLeaf() && !change.From.isSameFile(change.To) && !change.Guarded {
				ids = append(ids, state.FileID)
			}
		}
		return ids
	}
	halves, shared := map[FileID][]int{}, []FileID{}
	for i, change := range changes {
		for _, id := range moved(change) {
			if halves[id] = append(halves[id], i); change.Shared {
				shared = append(shared, id)
			}
		}
	}
	for next := 0; next < len(shared); next++ {
		for _, i := range halves[shared[next]] {
			changes[i].Shared, shared = true, append(shared, moved(changes[i])...)
		}
		delete(halves, shared[next])
	}
}

// settle fills Kept and Aside. A frugal one sets nothing aside.
func (e *ending) settle(quota Growth, frugal bool) error {
	changes, err := e.survey()
	if err != nil {
		return err
	}
	fates, heldBack := plan(changes, e.Stopped, len(e.diverted) > 0, quota)
	e.Kept, e.Aside, e.heldBack = changes, nil, heldBack
	var back []Change
	fateOf, saving := map[string]fate{}, thrift{map[string]bool{}, frugal}
	for i, change := range changes {
		if fates[i] != stays {
			back, fateOf[change.name()] = append(back, change.reversed()), fates[i]
			saving.expendable[change.name()] = (frugal || fates[i] == isDropped) && !e.journal.isOriginal(change.To)
		}
	}
	if len(back) == 0 {
		return nil
	}
	unlogged := newJournal(e.journal.tree, e.contents(), func(record) error { return nil }) // the first journal still holds
	failure := restore(unlogged, &library{own: e.contents()}, withFolders(e.journal.tree, back), saving)

	// What stays is read from the disk, so that it is true even after a failure.
	if e.Kept, err = e.survey(); err != nil {
		return err
	}
	remains := map[string]bool{}
	e.Kept = withoutIdle(slices.DeleteFunc(e.Kept, func(c Change) bool {
		remains[c.name()] = !c.To.looksLike(c.From) || c.To.isSameFile(c.From) && c.To.Version != c.From.Version
		return fateOf[c.name()] != stays && !remains[c.name()]
	}))
	for _, change := range changes {
		switch fate := fateOf[change.name()]; {
		case fate == stays || remains[change.name()]:
		case fate == goesAside && (!frugal || e.store.Off):
			e.Aside = append(e.Aside, change)
		case !change.isNothing():
			e.dropped++
		}
	}
	e.Aside = withoutIdle(e.Aside)
	return failure
}

func (j *journal) isOriginal(state *State) bool {
	return state != nil && j.files[state.FileID] != nil && j.files[state.FileID].original != nil
}

// saveForDiffs copies the first few small files as they are now, so that a later edit does not spoil the entry's diff.
func (e *ending) saveForDiffs() {
	left := 32
	for _, change := range e.Kept {
		to := change.To
		if e.store.Off || left == 0 {
			return
		} else if !to.isFile() || to.Size > maxDiffedFile || to.Version == 0 && e.journal.isOriginal(to) {
			continue
		}
		left--
		if source, err := e.journal.tree.open(change.name(), unix.O_RDONLY); err == nil {
			_ = e.contents().save(source, to, 0)
			_ = source.Close()
		}
	}
}
