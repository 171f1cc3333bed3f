package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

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

// SaveUsage replaces the user's record. Every run waits for this, so it does not
// wait for the disk: one write of a fixed length within a sector cannot be torn.
func (d *Dir) SaveUsage(user string, usage Usage) error {
	data, err := json.Marshal(usageRecord{header{formatVersion}, usage})
	if err != nil {
		return err
	}
	data = fmt.Appendf(nil, "%-127s\n", data)
	file, err := os.OpenFile(d.usagePath(user), os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return replaceFile(d.usagePath(user), data)
	}
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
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
