//go:build linux && (amd64 || arm64)

package workspace

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// draft is the folder of an entry that has not ended.
type draft struct {
	header
	store Store
	// log is the journal on disk. Its lock says that a gate is at work here.
	log *os.File
	// alive is locked for as long as the program may run, and its time says until when a change can be the run's own.
	alive   *os.File
	encoder *json.Encoder
	stop    func()
}

// header is the first line of a log.
type header struct {
	Entry
	Quota Growth `json:"quota"`
}

func (s Store) begin(t *tree, entry Entry, quota Growth) (_ *draft, err error) {
	root, err := t.glance(".")
	if err != nil || root == nil {
		return nil, errors.Join(err, errors.New("the workspace is gone"))
	}
	id := strings.ToLower(rand.Text()[:8])
	entry.Version, entry.ID, entry.Time, entry.Root = formatVersion, id, time.Now().UTC(), root.FileID
	d := &draft{store: s, stop: func() {}, header: header{entry, quota}}
	// It gets its name only once it is locked, or another gate would take it for abandoned.
	d.dir = s.Dir + "/open/" + unnamed + id
	defer func() {
		if err != nil {
			d.discard()
		}
	}()
	if err := os.MkdirAll(string(d.contents()), 0o700); err != nil {
		return nil, err
	}
	if err := errors.Join(d.openFiles(os.O_CREATE), lock(d.log), lock(d.alive)); err != nil {
		return nil, err
	}
	if err := errors.Join(d.encoder.Encode(d.header), unix.Rename(d.dir, s.Dir+"/open/"+id)); err != nil {
		return nil, err
	}
	d.dir = s.Dir + "/open/" + id
	d.keepAlive()
	return d, nil
}

const unnamed = "new-"

func (d *draft) openFiles(flags int) error {
	var logErr, aliveErr error
	d.log, logErr = os.OpenFile(d.dir+"/journal", flags|os.O_RDWR|os.O_APPEND, 0o600)
	d.alive, aliveErr = os.OpenFile(d.dir+"/alive", flags|os.O_RDWR, 0o600)
	d.encoder = json.NewEncoder(d.log)
	return errors.Join(logErr, aliveErr)
}

func lock(file *os.File) error { return unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) }

func (d *draft) write(r record) error { return d.encoder.Encode(r) }

// keepAlive holds the time of alive a little ahead of the clock. If gate dies, the sandbox's init sets it to the moment
// at which the program had ended. Without an init, this estimate stands.
func (d *draft) keepAlive() {
	const beat, lead = 100 * time.Millisecond, 500 * time.Millisecond
	name, done, stopped := d.dir+"/alive", make(chan struct{}), make(chan struct{})
	extend := func() { _ = os.Chtimes(name, time.Time{}, time.Now().Add(lead)) }
	extend()
	go func() {
		defer close(stopped)
		for ticks := time.Tick(beat); ; extend() {
			select {
			case <-ticks:
			case <-done:
				_ = os.Chtimes(name, time.Time{}, time.Now())
				return
			}
		}
	}()
	d.stop = func() { close(done); <-stopped }
}

// abandon leaves the draft for the next gate to end.
func (d *draft) abandon() {
	d.stop()
	d.stop = func() {}
	if d.alive != nil {
		_ = unix.Flock(int(d.alive.Fd()), unix.LOCK_UN) // init has it open too
	}
	_, _ = d.alive.Close(), d.log.Close()
}

func (d *draft) discard() {
	_ = os.Remove(d.dir + "/journal") // the moment from which no gate would roll the run back
	d.abandon()
	_ = os.RemoveAll(d.dir)
}

// shelve ends the draft as a finished entry, if it has any change and the history is on. Otherwise its ID becomes empty.
func (d *draft) shelve() error {
	if d.store.Off || len(d.Kept)+len(d.Aside) == 0 {
		d.discard()
		d.ID = ""
		return nil
	}
	text, err := json.Marshal(d.Entry)
	if err != nil {
		return err
	}
	if err := os.WriteFile(d.dir+"/entry.json", text, 0o600); err != nil {
		return err
	}
	_ = os.RemoveAll(d.dir + "/" + divertedDir)
	shelf := d.store.shelfName(&d.Entry, d.contents().tidy(idsOf(d.Kept, d.Aside))+int64(len(text)))
	if err := unix.Rename(d.dir, shelf); err != nil {
		return err
	}
	d.dir = shelf
	d.abandon()
	_, _ = os.Remove(shelf+"/journal"), os.Remove(shelf+"/alive")
	d.store.prune()
	return nil
}

// readLog reads the header, and returns a function that reads the rest.
func (d *draft) readLog() (replay func(*journal), err error) {
	lines := bufio.NewReader(d.log)
	first, _ := lines.ReadBytes('\n')
	if err := decode(first, &d.header); err != nil {
		return nil, fmt.Errorf("the journal in %s: %w", d.dir, err)
	}
	return func(j *journal) {
		for {
			line, err := lines.ReadBytes('\n')
			if err != nil {
				_, _ = d.log.WriteString("\n")
				return
			}
			// A line that was cut short protected a change that was never made.
			if r := (record{}); json.Unmarshal(line, &r) == nil {
				j.replay(r)
			}
		}
	}, nil
}
