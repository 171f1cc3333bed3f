package policy

import (
	"cmp"
	"context"
	"fmt"
	"runtime/metrics"
	"strconv"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/topdown"
)

// resultVar is the variable that a query binds to each of its results.
const resultVar = ast.Var("__result__")

// Yielding returns the query whose results are term under each solution of a compiled body.
func Yielding(body ast.Body, term *ast.Term) ast.Body {
	query := make(ast.Body, len(body), len(body)+1)
	copy(query, body)
	query.Append(ast.Equality.Expr(ast.NewTerm(resultVar), term))
	return query
}

const (
	// maxHeapGrowth bounds what a user's policy may hold, as with numbers.range(1, 1e9).
	maxHeapGrowth = 512 << 20
	// Go cannot tell one goroutine's memory from another's. Waiting keeps an ordinary evaluation
	// from being blamed for what other checks hold meanwhile.
	heapWatchDelay    = 250 * time.Millisecond
	heapWatchInterval = 20 * time.Millisecond
)

// evaluation evaluates queries within one deadline.
type evaluation struct {
	// ctx ends with the evaluation, and its cause says why.
	ctx    context.Context
	cancel topdown.Cancel
	// values holds what the built-in rules have worked out, which several of a rule's bodies often need.
	values topdown.VirtualCache
	abort  context.CancelCauseFunc
	close  func()
}

func newEvaluation(ctx context.Context, deadline time.Duration) *evaluation {
	ctx, abort := context.WithCancelCause(ctx)
	cancel := topdown.NewCancel()
	timer := time.AfterFunc(deadline, func() {
		abort(fmt.Errorf("evaluation took longer than %s", deadline.Round(time.Second)))
	})
	stop := context.AfterFunc(ctx, cancel.Cancel)
	return &evaluation{ctx: ctx, cancel: cancel, values: topdown.NewVirtualCache(), abort: abort, close: func() { timer.Stop(); stop(); abort(nil) }}
}

// watchHeap aborts the evaluation if the live heap grows by more than limit before it ends.
func (ev *evaluation) watchHeap(limit uint64) {
	var ceiling uint64
	for wait := heapWatchDelay; ; wait = heapWatchInterval {
		select {
		case <-ev.ctx.Done():
			return
		case <-time.After(wait):
		}
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		live := sample[0].Value.Uint64()
		if ceiling = cmp.Or(ceiling, live+limit); live > ceiling {
			ev.abort(fmt.Errorf("evaluation took more than %d MiB of memory", limit>>20))
			return
		}
	}
}

// each calls visit for every result. An error in a built-in function is an error of the query:
// by default OPA would take it for a rule that does not fire.
func (ev *evaluation) each(p Program, input *ast.Term, visit func(*ast.Term) error) error {
	return ev.query(p, input, ev.values, visit)
}

func (ev *evaluation) query(p Program, input *ast.Term, values topdown.VirtualCache, visit func(*ast.Term) error) error {
	return topdown.NewQuery(p.Query).
		WithVirtualCache(values).
		WithCompiler(p.Compiler).
		WithStore(fixedStore{data: p.Data}).
		WithInput(input).
		WithCancel(ev.cancel).
		WithStrictBuiltinErrors(true).
		Iter(ev.ctx, func(result topdown.QueryResult) error { return visit(result[resultVar]) })
}

// eachOrAbandon is each for users' Rego. OPA cannot stop inside most built-in functions, so when
// the evaluation ends it leaves the query behind. After an error, visit may still be running.
func (ev *evaluation) eachOrAbandon(p Program, input *ast.Term, visit func(*ast.Term) error) error {
	done := make(chan error, 1)
	go func() {
		defer func() {
			if fault := recover(); fault != nil {
				done <- fmt.Errorf("internal error: %v", fault)
			}
		}()
		done <- ev.query(p, input, topdown.NewVirtualCache(), visit)
	}()
	select {
	case err := <-done:
		return err
	case <-ev.ctx.Done():
		return context.Cause(ev.ctx)
	}
}

// Constants evaluates a term that does not depend on the input, under each solution of a program's query.
func Constants(p Program, term *ast.Term, deadline time.Duration) ([]*ast.Term, error) {
	ev := newEvaluation(context.Background(), deadline)
	defer ev.close()
	values := ast.NewSet()
	p.Query = Yielding(p.Query, term)
	err := ev.eachOrAbandon(p, nil, func(value *ast.Term) error {
		values.Add(value)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return values.Slice(), nil
}

// fixedStore holds documents that never change. Evaluation calls nothing but Read.
type fixedStore struct {
	storage.Store
	data ast.Value
}

func (s fixedStore) Read(_ context.Context, _ storage.Transaction, path storage.Path) (any, error) {
	value := s.data
	for _, key := range path {
		var child *ast.Term
		switch parent := value.(type) {
		case ast.Object:
			child = parent.Get(ast.StringTerm(key))
		case *ast.Array:
			if index, err := strconv.Atoi(key); err == nil {
				child = parent.Get(ast.IntNumberTerm(index))
			}
		}
		if value = nil; child != nil {
			value = child.Value
		}
	}
	if value == nil {
		return nil, &storage.Error{Code: storage.NotFoundErr}
	}
	return value, nil
}
