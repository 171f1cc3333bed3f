package state

import "path/filepath"

// Usage is what a user has spent on one UTC day.
type Usage struct {
	Day        string  `json:"day"`
	CPUSeconds float64 `json:"cpu_seconds"`
}

type usageRecord struct {
	header
	Usage
}

func (d *Dir) usagePath(user string) string { return filepath.Join(d.path, "usage", user+".json") }

// Usage returns what was last saved for the user.
func (d *Dir) Usage(user string) (Usage, error) {
	var record usageRecord
	_, err := readRecord(d.usagePath(user), &record)
	return record.Usage, err
}

// SaveUsage replaces the user's record.
func (d *Dir) SaveUsage(user string, usage Usage) error {
	return writeRecord(d.usagePath(user), usageRecord{header{formatVersion}, usage})
}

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

func (d *Dir) switchesPath() string { return filepath.Join(d.path, "switches.json") }

// Switches returns the switches as last saved.
func (d *Dir) Switches() (Switches, error) {
	var record switchesRecord
	_, err := readRecord(d.switchesPath(), &record)
	return record.Switches, err
}

// SaveSwitches replaces the saved switches.
func (d *Dir) SaveSwitches(switches Switches) error {
	return writeRecord(d.switchesPath(), switchesRecord{header{formatVersion}, switches})
}
