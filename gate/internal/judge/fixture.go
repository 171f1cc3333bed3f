package judge

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/gate/gate/gate/internal/want"
)

// TestFixture checks a source whose "# want" comments say which findings it should get, and
// describes each one that is missing or unexpected. docs/policies.md gives the syntax.
func (j *Judge) TestFixture(ctx context.Context, path string, content []byte) (faults []string, err error) {
	cases, err := want.Parse(path, content)
	if err != nil {
		return nil, err
	}
	for _, c := range cases {
		for _, expected := range c.Wants {
			if _, err := j.engine.Find(expected.Rule); err != nil {
				return nil, fmt.Errorf("%s:%d: %w", path, c.Offset+expected.Line, err)
			}
		}
		flagged, source, err := j.forCase(path, c)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, c.Offset+1, err)
		}
		result, err := flagged.Judge(ctx, source, Setting{})
		if err != nil {
			return nil, err
		}
		var findings []want.Finding
		for _, f := range result.Files[0].Findings {
			findings = append(findings, want.Finding{Cell: f.Cell, Line: f.Line, Level: string(f.Level), Rule: f.Rule, Message: f.Message})
		}
		faults = append(faults, c.Compare(path, findings)...)
	}
	return faults, nil
}

// forCase returns a judge with the case's flags on top of this one's options, and what it is to check.
func (j *Judge) forCase(path string, c want.Case) (*Judge, Source, error) {
	options, flags := j.given, c.Flags
	options.Profile = cmp.Or(flags.Profile, options.Profile)
	options.Allow = slices.Concat(options.Allow, flags.Allow)
	options.AllowHosts = slices.Concat(options.AllowHosts, flags.AllowHosts)
	options.Limits = flags.Limits(options.Limits)
	options.ForbiddenImports = slices.Concat(options.ForbiddenImports, flags.ForbiddenImports)
	options.AllowedImports = slices.Concat(options.AllowedImports, flags.AllowedImports)
	flagged, err := j.with(options)
	source := Source{Path: path, Code: c.Code, Waivers: flags.Waivers, FollowImports: flags.FollowImports, Workspace: flags.Workspace}
	return flagged, source, err
}
