package feedback

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/gate/gate/gate/internal/judge"
	"github.com/gate/gate/gate/internal/session"
	"github.com/gate/gate/runner"
)

func TestAdviceIsWordedFromItsParts(t *testing.T) {
	for want, advice := range map[string]runner.Advice{
		"cause":                              {Cause: "cause"},
		"a file is named x --y":              {Cause: "a file is named x --y"},
		"cause; wait":                        {Cause: "cause", Remedy: "wait"},
		"cause; use --allow network":         {Cause: "cause", Flag: "--allow network"},
		"cause; wait, or raise --open-files": {Cause: "cause", Remedy: "wait", Flag: "--open-files"},
	} {
		if got := Advice(advice); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		text := ForModel(nil, &session.Outcome{Result: runner.Result{Advice: []runner.Advice{advice}}})
		if !strings.Contains(text, want) || strings.Contains(text, "operator") != (advice.Flag != "") {
			t.Errorf("%+v: a model is told %q", advice, text)
		}
	}
}

func TestARefusalGainsItsWayOut(t *testing.T) {
	refusal := &runner.Refusal{Advice: runner.Advice{Cause: "no room", Remedy: "free some", Flag: "--min-free-disk"}}
	err := Error(fmt.Errorf("starting: %w", refusal))
	if err.Error() != "starting: no room; free some, or use --min-free-disk" || !errors.Is(err, refusal) {
		t.Errorf("got %v", err)
	}
}

func TestAModelIsToldToAskForFlags(t *testing.T) {
	text := ForModel([]judge.File{judge.NewFile("a.py", []judge.Finding{
		{Level: judge.LevelDeny, Help: "Pass a flag.", Remedy: "Stay offline", Grant: "--allow network"},
		{Level: judge.LevelDeny, Help: "Pass a flag.", Remedy: "Use less", Raise: "--memory"},
	})}, nil)
	for _, want := range []string{"Stay offline, or ask the operator for --allow network.", "Use less; or ask the operator to raise --memory."} {
		if !strings.Contains(text, want) || strings.Contains(text, "Pass a flag") {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}
}
