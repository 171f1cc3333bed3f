package workspace

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// glanceInterval is how old the estimate of a shared workspace may be.
const glanceInterval = 10 * time.Second

// measurement is what servers that share a workspace tell each other of its size. One that cannot be read only costs a walk.
type measurement struct {
	Used Size      `json:"used"`
	Time time.Time `json:"time"`
}

// lock gives the caller the measurement to itself, also against other servers.
func (w *Workspace) lock() (unlock func()) {
	w.mu.Lock()
	if w.config.Shared == "" {
		return w.mu.Unlock
	}
	turn := flock.New(w.config.Shared, flock.SetFlag(os.O_CREATE|os.O_RDWR))
	if os.MkdirAll(filepath.Dir(w.config.Shared), 0o700) != nil || turn.Lock() != nil {
		w.measured = time.Time{}
		return w.mu.Unlock
	}
	before := w.glance()
	w.used, w.measured = before.Used, before.Time
	return func() {
		if after := (measurement{w.used, w.measured}); after != before {
			data, _ := json.Marshal(after)
			_ = os.WriteFile(w.config.Shared, data, 0o600)
		}
		_ = turn.Unlock()
		w.mu.Unlock()
	}
}

// glance reads the latest measurement of any server, and takes it as the estimate.
func (w *Workspace) glance() (latest measurement) {
	w.glanced.Store(time.Now().UnixNano())
	if data, err := os.ReadFile(w.config.Shared); err != nil || json.Unmarshal(data, &latest) != nil {
		return measurement{}
	}
	w.estimate.Store(new(latest.Used))
	return latest
}
