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
	dayOfCPU
}

func (f *Folder) usagePath(user string) string { return filepath.Join(f.path, "usage", user+".json") }

// LoadUsers implements [Store]. A record that is damaged is read again the next time, so that mending it needs no restart.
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
		u.cpu, u.loaded = saved.dayOfCPU, true
	}
	return err
}

// SaveCPU implements [Store]. Every run waits for this, so it does not wait
// for the disk: one write of a fixed length within a sector cannot be torn.
func (f *Folder) SaveCPU(name string) error {
	return f.saveCPU(name, func(cpu dayOfCPU) error {
		data, err := json.Marshal(usageRecord{header{formatVersion}, cpu})
		if err != nil {
			return err
		}
		data, path := fmt.Appendf(nil, "%-127s\n", data), f.usagePath(name)
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if errors.Is(err, fs.ErrNotExist) {
			return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), textfile.ReplacePrivate(path, data))
		} else if err != nil {
			return err
		}
		_, err = file.Write(data)
		return errors.Join(err, file.Close())
	})
}

// CountRequest implements [Store].
func (f *Folder) CountRequest(name, kind string, perMinute int, now time.Time) (time.Duration, error) {
	u := f.user(name)
	u.counting.Lock()
	defer u.counting.Unlock()
	counted := u.requests[kind]
	for len(counted) > 0 && now.Sub(counted[0]) >= time.Minute {
		counted = counted[1:]
	}
	if len(counted) >= perMinute {
		return time.Minute - now.Sub(counted[0]), nil
	}
	u.requests[kind] = append(counted, now)
	return 0, nil
}

// RefundRequest implements [Store].
func (f *Folder) RefundRequest(name, kind string, counted time.Time) error {
	u := f.user(name)
	u.counting.Lock()
	defer u.counting.Unlock()
	if i := slices.IndexFunc(u.requests[kind], counted.Equal); i >= 0 {
		u.requests[kind] = slices.Delete(u.requests[kind], i, i+1)
	}
	return nil
}
