package guard

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/gate/gate/runner/internal/paths"
)

// Class says what becomes of a program's change to a file.
type Class int

// The classes, from the mildest.
const (
	// Ordinary files change in place.
	Ordinary Class = iota
	// Aside files are written elsewhere, for the user to apply.
	Aside
	// Locked files refuse every change.
	Locked
)

// Writes classifies files. It looks at each folder once, so make one for each run or step.
type Writes struct {
	place
	startup                 patterns
	private, opened, locked []string
	// named are the files that git's and gate's own settings point to, and the targets of links with guarded names.
	named []string
	// environments says of each folder seen so far whether it was a virtual or conda environment.
	environments map[string]bool
}

// NewWrites reads what the workspace's settings say about further files to guard.
func NewWrites(config Config) *Writes {
	w := &Writes{place: newPlace(config), startup: compile(config.Startup...), private: config.Private, environments: map[string]bool{}}
	w.opened = slices.DeleteFunc(slices.Clone(config.Write), w.holdsRoot)
	w.locked = slices.DeleteFunc(resolveAll(config.Locked), w.holdsRoot)
	for _, root := range w.roots {
		for dir := root; dir != "/"; dir = path.Dir(dir) {
			w.learn(dir)
		}
		w.learnLinks(root, config.Startup)
	}
	return w
}

func (w *Writes) learn(dir string) {
	w.named = append(w.named, slices.DeleteFunc(resolveAll(append(gitFiles(dir), gateFiles(dir)...)), w.holdsRoot)...)
}

func (w *Writes) learnLinks(root string, startup []string) {
	for _, text := range startup {
		first, _, _ := strings.Cut(text, "/")
		if _, err := os.Lstat(path.Join(root, first)); err == nil {
			w.named = append(w.named, slices.DeleteFunc(spellings(path.Join(root, text))[1:], w.holdsRoot)...)
		}
	}
}

// Class classifies a file or folder.
func (w *Writes) Class(name string) Class {
	full, short := w.absolute(name), w.belowRoot(name)
	switch {
	case withinAny(full, w.private):
		return Locked
	case withinAny(full, w.opened):
		return Ordinary
	}
	inEnvironment := w.survey(path.Dir(full), w.root(name))
	switch {
	case inEnvironment:
		return Locked
	case w.startup.match(short) || withinAny(full, w.named):
		return Aside
	case withinAny(full, w.locked) || slices.Contains(strings.Split(strings.ToLower(short), "/"), ".git"):
		return Locked
	}
	return Ordinary
}

// IsPackaged reports whether a file to be set aside only came with an installed package, so that removing it harms nothing.
func (w *Writes) IsPackaged(name string) bool {
	return w.Class(name) == Aside && slices.Contains(strings.Split(w.belowRoot(name), "/"), "node_modules")
}

// Opened reports whether the user has lifted the guard from a file.
func (w *Writes) Opened(name string) bool { return withinAny(w.absolute(name), w.opened) }

// Leads reports whether a guarded path passes through name, which must therefore not become a link.
func (w *Writes) Leads(name string) bool {
	full := w.absolute(name)
	below := func(guarded string) bool { return paths.Within(guarded, full) }
	return !w.Opened(name) && (w.startup.leadsTo(w.belowRoot(name)) || slices.ContainsFunc(w.named, below) ||
		slices.ContainsFunc(w.locked, below) || slices.ContainsFunc(w.private, below))
}

// survey reports whether dir is in an environment, and learns from the repositories on the way to it. A folder is first
// seen before the run changes anything in it, so an environment that the run makes stays the run's own.
func (w *Writes) survey(dir, root string) bool {
	inside, seen := w.environments[dir]
	if seen || dir == root || !paths.Within(dir, root) {
		return inside
	}
	inside = w.survey(path.Dir(dir), root) || IsEnvironment(dir)
	w.environments[dir] = inside
	w.learn(dir)
	return inside
}

// IsEnvironment reports whether a folder is a virtual or conda environment.
func IsEnvironment(dir string) bool { return exists(dir+"/pyvenv.cfg") || exists(dir+"/conda-meta") }

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}
