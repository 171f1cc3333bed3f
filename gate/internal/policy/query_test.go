package policy

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
)

func TestARunawayQueryIsStoppedByItsMemory(t *testing.T) {
	compiler := ast.MustCompileModules(map[string]string{"p.rego": "package p\nall := count(numbers.range(1, 20000000))"})
	ev := newEvaluation(t.Context(), time.Hour)
	defer ev.close()
	go ev.watchHeap(8 << 20)
	err := ev.each(Program{Compiler: compiler, Query: Yielding(nil, ast.MustParseTerm("data.p.all"))}, nil, func(*ast.Term) error { return nil })
	if cause := context.Cause(ev.ctx); err == nil || cause == nil || !strings.Contains(cause.Error(), "more than 8 MiB of memory") {
		t.Errorf("got %v, caused by %v", err, cause)
	}
}

func TestAQueryThatCannotBeStoppedIsAbandoned(t *testing.T) {
	compiler := ast.MustCompileModules(nil)
	ev := newEvaluation(t.Context(), time.Hour)
	defer ev.close()
	overrun := errors.New("overrun")
	err := ev.eachOrAbandon(Program{Compiler: compiler, Query: Yielding(nil, ast.NullTerm())}, nil, func(*ast.Term) error {
		ev.abort(overrun)
		<-t.Context().Done()
		return nil
	})
	if !errors.Is(err, overrun) {
		t.Errorf("got %v", err)
	}
}
