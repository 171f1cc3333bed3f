package service

import (
	"cmp"
	"context"
	"math"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/semaphore"

	"github.com/gate/gate/cmd/gate/internal/store"
)

// turn is taken by one caller or shared by many, in the order in which they came.
type turn struct{ places *semaphore.Weighted }

const allPlaces = math.MaxInt64

func newTurn() turn { return turn{semaphore.NewWeighted(allPlaces)} }

func (t turn) take(ctx context.Context) (done func(), err error) { return t.await(ctx, allPlaces) }

func (t turn) share(ctx context.Context) (done func(), err error) { return t.await(ctx, 1) }

func (t turn) await(ctx context.Context, places int64) (done func(), err error) {
	if t.places.Acquire(ctx, places) != nil {
		return nil, context.Cause(ctx)
	}
	return sync.OnceFunc(func() { t.places.Release(places) }), nil
}

const lockRetry = 20 * time.Millisecond

// sharedTurn is a turn that other replicas take too, through named locks in a folder, unless that is empty.
type sharedTurn struct {
	local       turn
	locks, name string
}

func (t sharedTurn) take(ctx context.Context) (done func(), err error) {
	return t.await(ctx, t.local.take, (*flock.Flock).TryLockContext)
}

func (t sharedTurn) share(ctx context.Context) (done func(), err error) {
	return t.await(ctx, t.local.share, (*flock.Flock).TryRLockContext)
}

// await passes through a door first, which one who waits to take the turn keeps shut, so that newcomers cannot starve them.
func (t sharedTurn) await(
	ctx context.Context, local func(context.Context) (func(), error), lock func(*flock.Flock, context.Context, time.Duration) (bool, error),
) (func(), error) {
	done, err := local(ctx)
	if err != nil || t.locks == "" {
		return done, err
	}
	door, room := store.NewLock(filepath.Join(t.locks, t.name+"-door")), store.NewLock(filepath.Join(t.locks, t.name))
	defer door.Close()
	err = os.MkdirAll(t.locks, 0o700)
	for _, file := range []*flock.Flock{door, room} {
		if err == nil {
			_, err = lock(file, ctx, lockRetry)
		}
	}
	if err != nil {
		done()
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return func() {
		_ = room.Close()
		done()
	}, nil
}
