//go:build linux && (amd64 || arm64)

package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// preview relates what a program does to an overlay or a copy to the workspace itself.
type preview struct {
	host *tree
	// before holds the user's own states, and replaced marks the names that lost their file.
	before   map[string]*State
	replaced map[string]bool
}

func (p *preview) note(name string) (err error) {
	if name != "" {
		p.before[name], err = p.host.observe(name)
		p.host.relock()
	}
	return err
}

func (p *preview) replace(name string) {
	if p != nil {
		p.replaced[name] = true
	}
}

// endPreview sets every change of a dry run aside, and commits those of another run.
func (w *Workspace) endPreview(outcome *Outcome, diverted []Change, diffLimit int64) (err error) {
	d := w.step.draft
	defer w.host.relock()
	changes, err := w.previewedChanges()
	if err != nil {
		d.discard()
		d.ID = ""
		return err
	}
	if !w.config.DryRun {
		return w.commit(outcome, changes, diverted)
	}
	d.Aside = append(changes, diverted...)
	slices.SortFunc(d.Aside, func(a, b Change) int { return compareNames(a.name(), b.name()) })
	outcome.Diff = w.History().Diff(&d.Entry, diffLimit)
	if err = d.shelve(); err != nil {
		d.discard()
		d.ID, d.Aside = "", nil
	}
	return err
}

// previewedChanges saves the contents that the program left, as changes to the user's own files.
func (w *Workspace) previewedChanges() (changes []Change, err error) {
	s, p := w.step, w.step.preview
	for _, name := range slices.SortedFunc(maps.Keys(s.journal.before), compareNames) {
		change, err := w.setAside(name, p.before[name], name, !p.replaced[name])
		if err != nil {
			return nil, err
		}
		w.judge(&change)
		if w.mirror != nil { // no broker has refused or diverted anything
			isBlind := w.mirror.translate(&change)
			change.Guarded, change.Blind = change.Guarded || isBlind || !w.allows(name, change.To), isBlind && change.From.isFile()
		}
		// The program may have read what was there before that edit.
		change.Shared = w.mirror == nil && change.From.isLeaf() && change.From.Touched > s.began.UnixNano()
		changes = append(changes, change)
	}
	// An overlay or a copy splits a hard-linked file, which in the workspace changes under all its names.
	altered := map[FileID]*State{}
	for _, change := range changes {
		if change.From.isSameFile(change.To) && !change.isNothing() {
			altered[change.To.FileID] = change.To
		}
	}
	for i, change := range changes {
		if change.From.isSameFile(change.To) {
			changes[i].To = cmp.Or(altered[change.To.FileID], change.To)
		}
	}
	return withoutIdle(changes), nil
}

// commit makes the changes that would have stayed had the program written in place, under the same journal. If another
// program has touched one of those files, it makes none.
func (w *Workspace) commit(outcome *Outcome, changes, diverted []Change) error {
	d := w.step.draft
	unshared := slices.Clone(changes)
	for i := range unshared {
		unshared[i].Shared = false
	}
	fates, heldBack := plan(unshared, d.Stopped, len(diverted) > 0, d.Quota)
	var staying []Change
	for i, change := range changes {
		switch fates[i] {
		case stays:
			staying = append(staying, change)
		case goesAside:
			diverted = append(diverted, change)
		default:
			outcome.Dropped++
		}
	}
	j := newJournal(w.host, d.contents(), d.write)
	j.twins = &twins{tree: w.host}
	source := &library{own: d.contents()}
	todo, failure := pending(w.host, source, staying, Apply, Terms{})
	if failure == nil {
		failure = restore(j, source, todo, thrift{})
	}
	e := ending{draft: d, journal: j, judge: func(*Change) {}, diverted: diverted}
	if failure != nil {
		failure = fmt.Errorf("the run's writes were held back: %w", failure)
		e.diverted = append(diverted, staying...)
		e.judge = func(change *Change) { change.Guarded = true } // a commit that failed midway is taken back whole
		e.forgetful = true
	}
	outcome.HeldBack = heldBack
	return errors.Join(failure, e.conclude())
}
