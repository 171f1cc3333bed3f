//go:build linux && (amd64 || arm64)

package workspace

import (
	"cmp"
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

func newPreview(workspace string) (*preview, error) {
	host, err := openTree(workspace)
	return &preview{host, map[string]*State{}, map[string]bool{}}, err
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

// endPreview sets every change aside, and gives their diff.
func (w *Workspace) endPreview(diverted []Change, diffLimit int64) (diff string, err error) {
	s, p := w.step, w.step.preview
	defer p.host.close()
	defer func() {
		if err != nil {
			s.draft.discard()
			s.draft.ID, s.draft.Aside = "", nil
		}
	}()
	var changes []Change
	for _, name := range slices.SortedFunc(maps.Keys(s.journal.before), compareNames) {
		change, err := w.setAside(name, p.before[name], name, !p.replaced[name])
		if err != nil {
			return "", err
		}
		w.judge(&change)
		// The program may have read what was there before that edit.
		change.Shared = change.From.isLeaf() && change.From.Touched > s.began.UnixNano()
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
	s.draft.Aside = append(withoutIdle(changes), diverted...)
	slices.SortFunc(s.draft.Aside, func(a, b Change) int { return compareNames(a.name(), b.name()) })
	diff = w.History().Diff(&s.draft.Entry, diffLimit)
	return diff, s.draft.shelve()
}
