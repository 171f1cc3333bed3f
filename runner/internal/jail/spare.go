//go:build linux && (amd64 || arm64)

package jail

import (
	"errors"
	"slices"
	"sync"

	"github.com/gate/gate/runner/internal/initproc"
)

// spare is the jail of an init that [initproc.Prestart] forked, with the part of the view that nearly all runs share.
var spare struct {
	sync.Mutex
	jail *Jail
	wait func() error // for its foundation
}

// Init lays the foundation while Go initialises the rest of the program.
func init() { readySpare() }

func readySpare() {
	init, forked := initproc.TakeSpare()
	if !forked {
		return
	}
	j := newJail(Config{Isolated: true}, init)
	// /tmp is often the workspace itself, and the number of cores is a limit.
	shared := slices.DeleteFunc(j.withOwnEntries(hostView(j.Config)), func(e entry) bool { return e.path == j.TmpDir || e.path == onlineCores })
	spare.jail, spare.wait = j, j.layFoundation(shared)
}

// takeSpare returns the spare and how laying its foundation went, or nil if there is none that suits the config.
func takeSpare(config Config) (*Jail, error) {
	spare.Lock()
	defer spare.Unlock()
	if spare.jail == nil {
		readySpare() // for a program whose own initialisation came later than this package's
	}
	j := spare.jail
	if j == nil {
		return nil, nil
	}
	spare.jail, j.Config = nil, config
	j.view = j.withOwnEntries(hostView(config))
	err := spare.wait()
	if errors.Is(err, errEnded) || !config.Isolated || config.Network || !j.layout.admits(j.view) {
		go j.Close()
		return nil, nil
	}
	namespaces.Lock()
	defer namespaces.Unlock()
	namespaces.granted = true
	return j, err
}
