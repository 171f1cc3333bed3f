package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gate/gate/cmd/gate/internal/textfile"
)

type usageRecord struct {
	header
	Day        string  `json:"day"` // in UTC
	CPUSeconds float64 `json:"cpu_seconds"`
}

func (f *Folder) usagePath(user string) string { return filepath.Join(f.path, "usage", user+".json") }

// LoadUsers continues from the users' saved CPU time. It must succeed for a user before any is charged
// to them. A record that is damaged is read again the next time, so that mending it needs no restart.
func (f *Folder) LoadUsers(names ...string) (damage map[string]error, err error) {
	damage = map[string]error{}
	for _, name := range names {
		if err := f.loadUser(name); err != nil {
			damage[name] = fmt.Errorf("%w; their code does not run until the file is mended or deleted", err)
		}
	}
	return damage, nil
}

func (f *Folder) loadUser(name string) error {
	u := f.lockUser(name)
	defer u.Unlock()
	if u.loaded {
		return nil
	}
	var saved usageRecord
	err := readRecord(f.usagePath(name), &saved)
	if err == nil {
		u.cpu, u.loaded = saved, true
	}
	return err
}

// ChargeCPU adds spent to the UTC day that holds now, and returns that day's total.
func (f *Folder) ChargeCPU(name string, now time.Time, spent time.Duration) time.Duration {
	u := f.lockUser(name)
	defer u.Unlock()
	// A clock that is set back must not hand out a fresh day.
	if day := now.UTC().Format(time.DateOnly); day > u.cpu.Day {
		u.cpu = usageRecord{header{formatVersion}, day, 0}
	}
	u.cpu.CPUSeconds += spent.Seconds()
	return time.Duration(u.cpu.CPUSeconds * float64(time.Second))
}

// SaveCPU stores the user's total if it has grown. Every run waits for this, so it does
// not wait for the disk: one write of a fixed length within a sector cannot be torn.
func (f *Folder) SaveCPU(name string) error {
	u := f.user(name)
	u.saving.Lock()
	defer u.saving.Unlock()
	u.Lock()
	cpu := u.cpu
	u.Unlock()
	if cpu == u.savedCPU || cpu.CPUSeconds == 0 {
		return nil
	}
	data, err := json.Marshal(cpu)
	if err != nil {
		return err
	}
	data = fmt.Appendf(nil, "%-127s\n", data)
	file, err := os.OpenFile(f.usagePath(name), os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		err = textfile.ReplacePrivate(f.usagePath(name), data)
	} else if err == nil {
		_, err = file.Write(data)
		err = errors.Join(err, file.Close())
	}
	if err == nil {
		u.savedCPU = cpu
	}
	return err
}

// CountRequest counts a request at now and returns zero, or else how long to wait. It allows perMinute
// of one kind in any 60 seconds; a token bucket would let nearly twice that through in the first minute.
func (f *Folder) CountRequest(name, kind string, perMinute int, now time.Time) time.Duration {
	u := f.lockUser(name)
	defer u.Unlock()
	counted := u.requests[kind]
	for len(counted) > 0 && now.Sub(counted[0]) >= time.Minute {
		counted = counted[1:]
	}
	if len(counted) >= perMinute {
		return time.Minute - now.Sub(counted[0])
	}
	u.requests[kind] = append(counted, now)
	return 0
}

// RefundRequest forgets the request that was counted at that time.
func (f *Folder) RefundRequest(name, kind string, counted time.Time) {
	u := f.lockUser(name)
	defer u.Unlock()
	if i := slices.IndexFunc(u.requests[kind], counted.Equal); i >= 0 {
		u.requests[kind] = slices.Delete(u.requests[kind], i, i+1)
	}
}
