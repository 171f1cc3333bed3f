package judge

import (
	"bytes"
	"cmp"
	"context"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
)

// maxInFlight bounds the source under analysis, so that memory does not grow with the cores.
const maxInFlight = 16 << 20

// node is a module's place in the graph of imports.
//
// A module is judged after those that it imports, and so learns what their names stand for. A cycle has
// to be cut somewhere. The cut is chosen from the cycle alone, so that it is the same in every check.
type node struct {
	// imports has true for each module that is imported at the top level.
	imports map[*module]bool
	// imported says that another module needs this one's names.
	imported bool
	// rank is higher than that of every module that this one waits for. It is 0 until it is known.
	rank int

	// visit and low are those of Tarjan's search for cycles, and waiting counts unfinished imports.
	visit, low int
	waiting    atomic.Int64
	importers  []*module
}

func (n *node) addImport(m *module, lazy bool) {
	if n.imports == nil {
		n.imports = map[*module]bool{}
	}
	n.imports[m] = n.imports[m] || !lazy
}

// follows says whether this module is judged after another, which it imports.
func (n *node) follows(m *module) bool {
	_, scanned := n.imports[m]
	return scanned && m.rank < n.rank
}

// ranking gives out ranks. Each is above all earlier ones.
type ranking struct {
	visits, ranks int
	stack         []*module
}

func (r *ranking) search(m *module) {
	r.visits++
	m.visit, m.low = r.visits, r.visits
	bottom := len(r.stack)
	r.stack = append(r.stack, m)
	for imported := range m.imports {
		if imported.visit == 0 {
			r.search(imported)
		}
		if imported.rank == 0 {
			m.low = min(m.low, imported.low)
		}
	}
	if m.low == m.visit {
		for _, member := range slices.SortedFunc(slices.Values(r.stack[bottom:]), packagesFirst) {
			r.place(member)
		}
		r.stack = r.stack[:bottom]
	}
}

// place ranks a cycle's member as Python would run it: after its top-level imports.
func (r *ranking) place(m *module) {
	if m.rank != 0 {
		return
	}
	m.rank = -1
	var first []*module
	for imported, atTop := range m.imports {
		if atTop && imported.rank == 0 {
			first = append(first, imported)
		}
	}
	slices.SortFunc(first, packagesFirst)
	for _, imported := range first {
		r.place(imported)
	}
	r.ranks++
	m.rank = r.ranks
}

// packagesFirst puts a package before its modules, as Python starts with it.
func packagesFirst(a, b *module) int {
	key := func(m *module) string {
		if folder, name := filepath.Split(m.From); name == "__init__.py" {
			return folder
		}
		return m.From
	}
	return cmp.Compare(key(a), key(b))
}

type step func(ctx context.Context, m *module, buffer *bytes.Buffer) error

// inImportOrder ranks modules that have just been scanned, and does work on each after those that it follows.
func (r *ranking) inImportOrder(ctx context.Context, modules []*module, work step) error {
	for _, m := range modules {
		if m.visit == 0 {
			r.search(m)
		}
	}
	ready := link(modules)
	queue := make(chan *module, len(ready.all))
	for _, m := range ready.now {
		queue <- m
	}
	var finished atomic.Int64
	inFlight := semaphore.NewWeighted(maxInFlight)
	return inParallel(ctx, queue, func(ctx context.Context, m *module, buffer *bytes.Buffer) error {
		weight := int64(min(m.size, maxInFlight))
		if err := inFlight.Acquire(ctx, weight); err != nil {
			return err
		}
		defer inFlight.Release(weight)
		if err := work(ctx, m, buffer); err != nil {
			return err
		}
		for _, importer := range m.importers {
			if importer.waiting.Add(-1) == 0 {
				queue <- importer
			}
		}
		if m.importers = nil; finished.Add(1) == int64(len(ready.all)) {
			close(queue)
		}
		return nil
	})
}

type workList struct{ all, now []*module }

// link makes each module wait for those that it follows. One that an earlier round judged without
// keeping its names is judged again.
func link(modules []*module) (list workList) {
	pending := make(map[*module]bool, len(modules))
	for _, m := range modules {
		pending[m] = true
	}
	// The largest come first, so that no worker is left running alone at the end.
	list.all = slices.SortedStableFunc(slices.Values(modules), func(a, b *module) int { return b.size - a.size })
	for i := 0; i < len(list.all); i++ {
		m := list.all[i]
		for imported := range m.imports {
			if !m.follows(imported) {
				continue
			}
			if !pending[imported] && !imported.imported {
				pending[imported], list.all = true, append(list.all, imported)
			}
			if imported.imported = true; pending[imported] {
				imported.importers = append(imported.importers, m)
				m.waiting.Add(1)
			}
		}
		if m.waiting.Load() == 0 {
			list.now = append(list.now, m)
		}
	}
	return list
}

func queueOf(modules []*module) chan *module {
	queue := make(chan *module, len(modules))
	for _, m := range modules {
		queue <- m
	}
	close(queue)
	return queue
}

// inParallel does work on each module that comes, until the queue is closed or a step fails.
func inParallel(ctx context.Context, queue chan *module, work step) error {
	running, ctx := errgroup.WithContext(ctx)
	for range min(runtime.GOMAXPROCS(0), cap(queue)) {
		running.Go(func() error {
			var buffer bytes.Buffer
			for {
				select {
				case <-ctx.Done():
					return ctx.Err()
				case m, open := <-queue:
					if !open {
						return nil
					}
					if err := work(ctx, m, &buffer); err != nil {
						return err
					}
				}
			}
		})
	}
	return running.Wait()
}
