// Package baseline tells new findings from those that were there before.
package baseline

import (
	"os"
	"path/filepath"

	"github.com/gate/gate/gate"
)

// Baseline counts known findings by file and content, whatever their lines.
type Baseline struct {
	// root is the absolute folder that paths are relative to.
	root   string
	counts map[key]int
}

type key struct {
	Path        string     `json:"path"`
	Rule        string     `json:"rule"`
	Level       gate.Level `json:"level"`
	Fingerprint string     `json:"fingerprint"`
}

// New returns an empty baseline whose paths are relative to the folder root.
func New(root string) *Baseline {
	return &Baseline{root: RealPath(root), counts: map[key]int{}}
}

// Add records the findings of the file at path, except those that nothing may lower.
func (b *Baseline) Add(path string, findings []gate.Finding) {
	if len(findings) == 0 {
		return
	}
	path = b.relative(path)
	for _, finding := range findings {
		if !finding.Fixed {
			b.counts[key{path, finding.Rule, finding.Level, finding.Fingerprint}]++
		}
	}
}

// Unknown returns the findings of the file at path that the baseline lacks. Each
// recorded finding excuses one, and a recorded warning never excuses a denial.
func (b *Baseline) Unknown(path string, findings []gate.Finding) []gate.Finding {
	unknown := []gate.Finding{}
	if len(findings) == 0 {
		return unknown
	}
	path = b.relative(path)
	used, known := map[key]int{}, make([]bool, len(findings))
	// Levels are matched exactly first, so that a warning cannot take a denial's entry.
	for _, asDenial := range []bool{false, true} {
		for i, finding := range findings {
			k := key{path, finding.Rule, finding.Level, finding.Fingerprint}
			if asDenial {
				k.Level = gate.LevelDeny
			}
			if !known[i] && !finding.Fixed && used[k] < b.counts[k] {
				used[k]++
				known[i] = true
			}
		}
	}
	for i, finding := range findings {
		if !known[i] {
			unknown = append(unknown, finding)
		}
	}
	return unknown
}

// relative gives one name to a file, however it was spelled and from whichever folder.
func (b *Baseline) relative(path string) string {
	path = filepath.Join(RealPath(filepath.Dir(path)), filepath.Base(path))
	if relative, err := filepath.Rel(b.root, path); err == nil {
		path = relative
	}
	return filepath.ToSlash(path)
}

// RealPath makes path absolute and resolves its links, as far as it exists.
func RealPath(path string) string {
	if current, err := os.Getwd(); err == nil && !filepath.IsAbs(path) {
		path = filepath.Join(RealPath(current), path)
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(RealPath(parent), filepath.Base(path))
	}
	return path
}
