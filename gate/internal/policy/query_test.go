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
	parsed := modules{}
	if err := parsed.parse("p.rego", []byte("package p\nall := count(numbers.range(1, 20000000))")); err != nil {
		t.Fatal(err)
	}
	compiler, err := parsed.compile()
	if err != nil {
		t.Fatal(err)
	}
	s := newSession(t.Context(), time.Hour)
	defer s.close()
	go s.watchHeap(8 << 20)
	err = s.each(program{compiler, yielding(nil, ast.MustParseTerm("data.p.all"))}, nil, func(*ast.Term) error { return nil })
	if cause := context.Cause(s.ctx); err == nil || cause == nil || !strings.Contains(cause.Error(), "more than 8 MiB of memory") {
		t.Errorf("got %v, caused by %v", err, cause)
	}
}

func TestAQueryThatCannotBeStoppedIsAbandoned(t *testing.T) {
	compiler, err := modules{}.compile()
	if err != nil {
		t.Fatal(err)
	}
	s := newSession(t.Context(), time.Hour)
	defer s.close()
	overrun := errors.New("overrun")
	err = s.eachOrAbandon(program{compiler, yielding(nil, ast.NullTerm())}, nil, func(*ast.Term) error {
		s.abort(overrun)
		<-t.Context().Done()
		return nil
	})
	if !errors.Is(err, overrun) {
		t.Errorf("got %v", err)
	}
}
