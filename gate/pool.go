package gate

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"
)

const (
	defaultPoolSize = 2
	// refillDelay lets a short run finish before its replacement competes with it for a core.
	refillDelay = 100 * time.Millisecond
)

// Warm fills the pool of [RunOptions.Preload] for a workspace, or for the gate's own if that is
// empty, and waits until it is ready. Without it, the first run starts the pool.
func (g *Gate) Warm(ctx context.Context, workspace string) error {
	if !g.pooled() {
		return nil
	}
	workspace, err := g.workspace(workspace, true)
	if err != nil {
		return err
	}
	for _, box := range g.fillPool(workspace) {
		if err := box.await(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (g *Gate) pooled() bool {
	return len(g.options.Run.Preload) > 0 && g.options.Run.PoolSize >= 0
}

// takeSandbox returns a sandbox that nothing else will use, from the pool if one is waiting there.
// The caller must call refill after the run.
func (g *Gate) takeSandbox(plan sandboxPlan) (box *sandbox, refill func()) {
	if !g.pooled() {
		return g.startSandbox(plan), func() {}
	}
	g.run.mutex.Lock()
	defer g.run.mutex.Unlock()
	g.discardLocked((*sandbox).dead)
	if i := slices.IndexFunc(g.run.waiting, inWorkspace(plan.workspace)); i >= 0 {
		box = g.run.waiting[i]
		g.run.waiting = slices.Delete(g.run.waiting, i, i+1)
	} else {
		box = g.startSandboxLocked(plan)
	}
	refill = sync.OnceFunc(func() {
		if !isClosed(box.ready) || box.err == nil { // what failed once would fail again
			g.fillPool(plan.workspace)
		}
	})
	time.AfterFunc(refillDelay, refill)
	return box, refill
}

// fillPool gives a workspace the pool's free places, or else the place that has waited longest,
// and returns the sandboxes that wait for it.
func (g *Gate) fillPool(workspace string) []*sandbox {
	g.run.mutex.Lock()
	defer g.run.mutex.Unlock()
	size := cmp.Or(g.options.Run.PoolSize, defaultPoolSize)
	g.discardLocked((*sandbox).dead)
	if len(g.run.waiting) == size && !slices.ContainsFunc(g.run.waiting, inWorkspace(workspace)) {
		victim := g.evictionCandidateLocked()
		g.discardLocked(func(box *sandbox) bool { return box == victim })
	}
	for len(g.run.waiting) < size {
		plan := sandboxPlan{workspace: workspace, limits: g.options.Limits}
		g.run.waiting = append(g.run.waiting, g.startSandboxLocked(plan))
	}
	return slices.DeleteFunc(slices.Clone(g.run.waiting), func(box *sandbox) bool { return !inWorkspace(workspace)(box) })
}

// evictionCandidateLocked prefers a workspace's spare sandbox to another's only one.
func (g *Gate) evictionCandidateLocked() *sandbox {
	for i, box := range slices.Backward(g.run.waiting) {
		if slices.ContainsFunc(g.run.waiting[:i], inWorkspace(box.plan.workspace)) {
			return box
		}
	}
	return g.run.waiting[0]
}

func (g *Gate) discardLocked(unwanted func(*sandbox) bool) {
	g.run.waiting = slices.DeleteFunc(g.run.waiting, func(box *sandbox) bool {
		if !unwanted(box) {
			return false
		}
		go box.close()
		return true
	})
}

func inWorkspace(workspace string) func(*sandbox) bool {
	return func(box *sandbox) bool { return box.plan.workspace == workspace }
}
