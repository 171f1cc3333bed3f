package service

import (
	"context"
	"math"
	"sync"

	"golang.org/x/sync/semaphore"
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
