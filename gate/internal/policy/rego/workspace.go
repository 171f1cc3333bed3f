package rego

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/gate/gate/gate/internal/policy"
)

func isWorkspace(module *ast.Module) bool {
	return slices.Equal(packageNames(module), []string{"gate", "workspace"})
}

// Workspace evaluates data.gate.workspace, and refuses an entry that could never match.
func (p *Planner) Workspace(deadline time.Duration) (policy.Workspace, error) {
	var w policy.Workspace
	if err := p.Constant("data.gate.workspace", deadline, &w); err != nil {
		return w, err
	}
	patterns := slices.Concat(w.Secrets, w.Public, w.Startup)
	for i, content := range slices.Concat(w.Redacted, w.SecretContents) {
		patterns = append(patterns, content.Path)
		switch text, err := regexp.Compile(content.Text); {
		case err != nil:
			return w, fmt.Errorf("the text for %q: %w", content.Path, err)
		case content.Text == "":
			return w, fmt.Errorf("the entry for %q has no text", content.Path)
		case i < len(w.Redacted) && text.NumSubexp() == 0:
			return w, fmt.Errorf("the redacted text %#q needs a group, in parentheses, around the part to take out", content.Text)
		}
	}
	for _, pattern := range patterns {
		for name := range strings.SplitSeq(strings.TrimSuffix(pattern, "/"), "/") {
			if _, err := path.Match(name, ""); err != nil || slices.Contains([]string{"", ".", "..", "**"}, name) {
				return w, fmt.Errorf(`%q is not a pattern for the end of a path, such as "*.tfvars" or "conf/keys/"`, pattern)
			}
		}
	}
	return w, nil
}

// extendWorkspace adds the entries that the user's files of package gate.workspace have.
func (u *Users) extendWorkspace(planner *Planner, files []string) error {
	more, err := planner.Workspace(constantDeadline)
	if err != nil {
		return fmt.Errorf("%s: %w", strings.Join(files, ", "), err)
	}
	w := &u.Workspace
	w.Secrets, w.Public, w.Startup = union(w.Secrets, more.Secrets), union(w.Public, more.Public), union(w.Startup, more.Startup)
	w.SecretContents, w.Redacted = union(w.SecretContents, more.SecretContents), union(w.Redacted, more.Redacted)
	return nil
}

func union[T comparable](some, more []T) []T {
	return slices.Concat(some, slices.DeleteFunc(more, func(item T) bool { return slices.Contains(some, item) }))
}
