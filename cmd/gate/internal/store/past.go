package store

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gate/gate/gate"
)

// past is the outcomes in a folder. Each shelf of each user is two files of JSON lines, and when the
// newer one is full it replaces the older. Only what a filter reads is in memory.
type past struct {
	path string

	mu      sync.RWMutex
	shelves map[string]map[string]*shelf // by user and name
	damage  map[string]error             // by user
}

type shelf struct{ older, newer segment }

type segment struct {
	path    string
	entries []entry // oldest first
}

type entry struct {
	Position
	started        int64 // in microseconds
	action         string
	verdict        gate.Verdict
	status         gate.Status
	rules          []string
	offset, length int64
}

type outcomeRecord struct {
	header
	Outcome
}

func (f *Filter) matches(e *entry) bool {
	return (f.ID == "" || f.ID == e.ID) && (f.Action == "" || f.Action == e.action) && (f.Verdict == "" || f.Verdict == e.verdict) &&
		(f.Status == "" || f.Status == e.status || f.Status == AnyLimit && HitLimit(e.status)) &&
		(f.Rule == "" || slices.Contains(e.rules, f.Rule)) && (f.Before == Position{} || e.compare(f.Before) < 0) &&
		(f.Since.IsZero() || e.Micros >= f.Since.UnixMicro()) && (f.Until.IsZero() || e.started <= f.Until.UnixMicro())
}

// add keeps the order even if the clock was set back.
func (s *segment) add(o *Outcome, offset int64, length int) {
	e := entry{o.Position(), o.Started.UnixMicro(), o.Action, o.Verdict, o.Status, o.Rules, offset, int64(length)}
	i, _ := slices.BinarySearchFunc(s.entries, e, func(a, b entry) int { return a.compare(b.Position) })
	s.entries = slices.Insert(s.entries, i, e)
}

// open reads every user's files. What is damaged in them is passed over, and noted for that user.
func (p *past) open(path string) error {
	p.path, p.shelves, p.damage = path, map[string]map[string]*shelf{}, map[string]error{}
	users, err := listIfThere(path)
	for _, user := range users {
		for _, s := range p.shelvesOf(user.Name()) {
			for _, seg := range []*segment{&s.older, &s.newer} {
				if err := readLines(seg.path, func(r *outcomeRecord, offset int64, length int) { seg.add(&r.Outcome, offset, length) }); err != nil {
					p.damage[user.Name()] = err
				}
			}
		}
	}
	return err
}

func (p *past) shelvesOf(user string) map[string]*shelf {
	if p.shelves[user] == nil {
		p.shelves[user] = map[string]*shelf{}
		for name := range shelfSizes {
			stem := filepath.Join(p.path, user, name)
			p.shelves[user][name] = &shelf{segment{path: stem + ".1.jsonl"}, segment{path: stem + ".jsonl"}}
		}
	}
	return p.shelves[user]
}

// AddOutcome implements [Store].
func (f *Folder) AddOutcome(o Outcome) error {
	line, err := json.Marshal(outcomeRecord{header{formatVersion}, o})
	if err != nil {
		return err
	}
	f.past.mu.Lock()
	defer f.past.mu.Unlock()
	s := f.past.shelvesOf(o.User)[o.Shelf()]
	if len(s.newer.entries) >= shelfSizes[o.Shelf()] {
		if err := os.Rename(s.newer.path, s.older.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		s.older.entries, s.newer.entries = s.newer.entries, nil
	}
	offset, err := appendLine(s.newer.path, line)
	if err == nil {
		s.newer.add(&o, offset, len(line))
	}
	return err
}

// Outcomes implements [Store].
func (f *Folder) Outcomes(filter Filter) ([]Outcome, error) {
	f.past.mu.RLock()
	defer f.past.mu.RUnlock()
	outcomes := []Outcome{}
	for _, found := range f.past.find(&filter) {
		// One that was deleted or damaged under the running server is gone, and hides no other.
		if o, err := found.read(); err == nil && o.ID == found.ID {
			outcomes = append(outcomes, o)
		}
	}
	return outcomes, nil
}

type match struct {
	*entry
	path string
}

func (p *past) find(filter *Filter) (newest []match) {
	for user, shelves := range p.shelves {
		if filter.User != "" && filter.User != user {
			continue
		}
		for _, s := range shelves {
			newest = s.older.merge(filter, s.newer.merge(filter, newest))
		}
	}
	return newest
}

// merge adds the segment's matches to those found so far, and keeps the newest.
func (s *segment) merge(filter *Filter, newest []match) []match {
	for i := len(s.entries) - 1; i >= 0; i-- {
		e := &s.entries[i]
		if len(newest) == filter.Limit && e.compare(newest[len(newest)-1].Position) < 0 {
			break
		}
		if filter.matches(e) {
			place, _ := slices.BinarySearchFunc(newest, e, func(m match, e *entry) int { return e.compare(m.Position) })
			newest = slices.Insert(newest, place, match{e, s.path})
			newest = newest[:min(len(newest), filter.Limit)]
		}
	}
	return newest
}

func (m match) read() (Outcome, error) {
	file, err := os.Open(m.path)
	if err != nil {
		return Outcome{}, err
	}
	defer file.Close()
	var record outcomeRecord
	err = json.NewDecoder(io.NewSectionReader(file, m.offset, m.length)).Decode(&record)
	return record.Outcome, err
}

// Damage says, by user, what could not be read of their past.
func (f *Folder) Damage() map[string]error { return f.past.damage }
