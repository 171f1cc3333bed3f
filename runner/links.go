//go:build linux && (amd64 || arm64)

package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// noteOutwardLinks names the workspace's links that the texts mention and the program cannot follow. To a program such a
// folder is just empty, and no call that the broker hears of shows that it looked.
func (p *nativeProcess) noteOutwardLinks(texts ...string) (notes []Advice) {
	const mostNames, mostNotes = 500, 4
	if p.spec.Workspace == "" || !p.jail.Confined() {
		return nil
	}
	seen := map[string]bool{}
	for _, text := range texts {
		for name := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '"' || r == '\'' }) {
			name = strings.TrimPrefix(name, p.spec.Workspace+"/")
			if seen[name] || len(seen) == mostNames || strings.Contains(name, "\n") || !filepath.IsLocal(name) {
				continue
			}
			seen[name] = true
			link, target := p.firstOutwardLink(name)
			note := Advice{Cause: fmt.Sprintf("%q is a link to %q, outside the workspace, so the program cannot follow it", link, target), Flag: "--read PATH"}
			if link != "" && len(notes) < mostNotes && !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
	}
	return notes
}

// firstOutwardLink looks at nothing outside the workspace, so that a note cannot tell what exists there.
func (p *nativeProcess) firstOutwardLink(name string) (link, target string) {
	const mostSteps = 64
	current, rest := p.spec.Workspace, strings.Split(filepath.Clean(name), "/")
	for steps := 0; len(rest) > 0 && steps < mostSteps; steps++ {
		current, rest = filepath.Join(current, rest[0]), rest[1:]
		target, err := os.Readlink(current)
		if os.IsNotExist(err) {
			break
		} else if err != nil {
			continue
		} else if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(current), target)
		}
		if inside, _ := filepath.Rel(p.spec.Workspace, target); filepath.IsLocal(inside) {
			current, rest = p.spec.Workspace, append(strings.Split(inside, "/"), rest...)
		} else if !p.jail.Shows(filepath.Join(append([]string{target}, rest...)...)) {
			return strings.TrimPrefix(current, p.spec.Workspace+"/"), target
		} else {
			break
		}
	}
	return "", ""
}
