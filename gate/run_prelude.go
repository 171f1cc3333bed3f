package gate

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/gate/gate/analyzer"
	"github.com/gate/gate/gate/internal/judge"
)

// preludeCache holds the names of the latest prelude.
type preludeCache struct {
	mutex sync.Mutex
	text  string
	names *analyzer.Names
}

func joinPreludes(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "\n" + second
}

// namesOfPrelude returns the names that a prelude binds. Its findings count only if it is not Python.
func (g *Gate) namesOfPrelude(ctx context.Context, prelude string) (*analyzer.Names, error) {
	if prelude == "" {
		return nil, nil
	}
	g.prelude.mutex.Lock()
	defer g.prelude.mutex.Unlock()
	if prelude == g.prelude.text {
		return g.prelude.names, nil
	}
	source := Source{Path: "<prelude>", Code: []byte(prelude), Decoded: true}
	judged, err := g.judge.Judge(ctx, source, judge.Setting{NeedNames: true, Trusted: true})
	if err != nil {
		return nil, fmt.Errorf("the prelude: %w", err)
	}
	if finding, ok := unreadable(judged); ok {
		return nil, fmt.Errorf("the prelude cannot be read: line %d: %s", finding.Line, finding.Message)
	}
	g.prelude.text, g.prelude.names = prelude, judged.Names
	return judged.Names, nil
}

// namesWithInputs adds the inputs and tools to prior, so that no earlier value is taken for theirs.
func (g *Gate) namesWithInputs(ctx context.Context, prior *analyzer.Names, ordered []string) (*analyzer.Names, error) {
	if len(ordered) == 0 {
		return prior, nil
	}
	code := strings.Join(ordered, " = __input__()\n") + " = __input__()\n"
	source := Source{Path: "<inputs>", Code: []byte(code), Decoded: true}
	judged, err := g.judge.Judge(ctx, source, judge.Setting{Prior: prior, NeedNames: true, Trusted: true})
	if err != nil {
		return nil, fmt.Errorf("the inputs: %w", err)
	}
	if finding, ok := unreadable(judged); ok { // a keyword
		return nil, fmt.Errorf("%w: %w", ErrBadRequest, badName(ordered[min(max(finding.Line, 1), len(ordered))-1]))
	}
	return judged.Names, nil
}

func unreadable(judged *judge.Judgement) (Finding, bool) {
	for _, finding := range judged.Files[0].Findings {
		if finding.Fixed {
			return finding, true
		}
	}
	return Finding{}, false
}
