package gate

import (
	"context"

	"github.com/gate/gate/analyzer"
	"github.com/gate/gate/gate/internal/judge"
)

// This file adapts package judge to the names that the run side still uses.

type setting struct {
	limits             Limits
	prior              *analyzer.Names
	roots              []string
	module             string
	needNames, trusted bool
}

type judgement struct {
	result   *Result
	text     string
	names    *analyzer.Names
	modules  []judgedModule
	unjudged bool
}

type judgedModule struct {
	name, path string
	isPackage  bool
	text       string
}

func (g *Gate) judge(ctx context.Context, source Source, s setting) (*judgement, error) {
	j, err := g.judger.Judge(ctx, source, judge.Setting{
		Limits: s.limits, Prior: s.prior, Roots: s.roots, Module: s.module, NeedNames: s.needNames, Trusted: s.trusted,
	})
	if err != nil {
		return nil, err
	}
	judged := &judgement{result: NewResult(j.Files), text: j.Text, names: j.Names, unjudged: j.Unjudged()}
	for _, m := range j.Modules {
		judged.modules = append(judged.modules, judgedModule{m.Name, m.Path, m.IsPackage, m.Text})
	}
	return judged, nil
}

func (g *Gate) policyDigest() string { return g.judger.Digest() }

func formatOf(path string) analyzer.Format {
	if judge.IsPython(path) {
		return analyzer.Python
	}
	return analyzer.Markdown
}
