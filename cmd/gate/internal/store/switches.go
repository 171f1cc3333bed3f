package store

import (
	"path/filepath"
	"slices"
)

// Switches are the kill switches that an admin has thrown. They are stored so
// that a restart in the middle of an incident does not undo them.
type Switches struct {
	Paused    bool     `json:"paused"`
	Suspended []string `json:"suspended"`
}

type switchesRecord struct {
	header
	Switches
}

func (f *Folder) switchesPath() string { return filepath.Join(f.path, "switches.json") }

// Switches implements [Store].
func (f *Folder) Switches() Switches { return *f.switches.Load() }

// SetSwitches implements [Store]. It saves them last, so that a slow or full disk cannot hold up a kill.
func (f *Folder) SetSwitches(edit func(*Switches), thrown func()) error {
	f.switching.Lock()
	switches := f.Switches()
	switches.Suspended = slices.Clone(switches.Suspended)
	edit(&switches)
	f.switches.Store(&switches)
	f.switching.Unlock()
	thrown()
	f.savingSwitches.Lock()
	defer f.savingSwitches.Unlock()
	return writeRecord(f.switchesPath(), switchesRecord{header{formatVersion}, f.Switches()})
}
