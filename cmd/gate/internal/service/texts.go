package service

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/gate/gate/cmd/gate/internal/store"
)

const (
	textsPerShelf = 200
	textsMemory   = 64 << 20
)

// textCache holds the latest code and output in memory. The user and the kind of outcome that
// hold most give way first, so that a flood pushes out only its own like.
type textCache struct {
	mu      sync.Mutex
	byID    map[string]store.Text
	shelves map[string]*textShelf
	bytes   int
}

type textShelf struct {
	ids   []string // oldest first
	bytes int
}

func newTextCache() *textCache {
	return &textCache{byID: map[string]store.Text{}, shelves: map[string]*textShelf{}}
}

func sizeOf(text store.Text) int {
	const overhead = 400
	parts := append([]string{text.Code}, text.Lines...)
	if o := text.Output; o != nil {
		parts = append(append(parts, o.Stdout, o.StdoutEnd, o.Stderr, o.StderrEnd, o.Value), o.Notes...)
	}
	size := overhead
	for _, part := range parts {
		size += len(part)
	}
	return size
}

func (c *textCache) add(o *store.Outcome) {
	c.mu.Lock()
	defer c.mu.Unlock()
	key, size := o.User+"/"+o.Shelf(), sizeOf(o.Text)
	shelf := cmp.Or(c.shelves[key], &textShelf{})
	c.shelves[key], c.byID[o.ID] = shelf, o.Text
	shelf.ids, shelf.bytes, c.bytes = append(shelf.ids, o.ID), shelf.bytes+size, c.bytes+size
	if len(shelf.ids) > textsPerShelf {
		c.dropOldest(shelf)
	}
	for c.bytes > textsMemory {
		c.dropOldest(slices.MaxFunc(slices.Collect(maps.Values(c.shelves)), func(a, b *textShelf) int { return a.bytes - b.bytes }))
	}
}

func (c *textCache) dropOldest(shelf *textShelf) {
	size := sizeOf(c.byID[shelf.ids[0]])
	delete(c.byID, shelf.ids[0])
	shelf.ids, shelf.bytes, c.bytes = shelf.ids[1:], shelf.bytes-size, c.bytes-size
}

// find returns those of the texts that are here.
func (c *textCache) find(ids []string, brief bool) map[string]store.Text {
	c.mu.Lock()
	defer c.mu.Unlock()
	found := map[string]store.Text{}
	for _, id := range ids {
		if text, ok := c.byID[id]; ok && brief {
			found[id] = briefOf(text)
		} else if ok {
			found[id] = text
		}
	}
	return found
}
