// Package baseline tells new findings from those that were there before.
package baseline

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/gate/gate/gate"
)

// Baseline counts known findings by file and content, whatever their lines.
type Baseline struct {
	// root is the absolute folder that paths are relative to.
	root   string
	counts map[key]int
	// version says which of a finding's fingerprints the keys hold.
	version int
	// lines counts the same findings by the text of their lines, to tell which of
	// several equal findings is the new one. It is not saved.
	lines map[keyOnLine]int
}

type keyOnLine struct {
	key
	text string
}

func onLine(k key, finding gate.Finding) keyOnLine {
	const enough = 256
	return keyOnLine{k, strings.TrimSpace(finding.SourceLine[:min(len(finding.SourceLine), enough)])}
}

type key struct {
	Path        string     `json:"path"`
	Rule        string     `json:"rule"`
	Level       gate.Level `json:"level"`
	Fingerprint string     `json:"fingerprint"`
}

// New returns an empty baseline whose paths are relative to the folder root.
func New(root string) *Baseline {
	return &Baseline{root: RealPath(root), version: formatVersion, counts: map[key]int{}, lines: map[keyOnLine]int{}}
}

// Add records the findings of the file at path, except those that nothing may lower.
func (b *Baseline) Add(path string, findings []gate.Finding) {
	if len(findings) == 0 {
		return
	}
	path = b.relative(path)
	for _, finding := range findings {
		if !finding.Fixed {
			k := key{path, finding.Rule, finding.Level, finding.Fingerprint}
			b.counts[k]++
			b.lines[onLine(k, finding)]++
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
	used, usedOnLine, known := map[key]int{}, map[keyOnLine]int{}, make([]bool, len(findings))
	// The closest matches take their entries first.
	const sameLine, sameLevel, asDenial = 0, 1, 2
	for _, match := range []int{sameLine, sameLevel, asDenial} {
		for i, finding := range findings {
			k := key{path, finding.Rule, finding.Level, finding.Fingerprint}
			if b.version == 1 {
				k.Fingerprint = finding.FingerprintV1
			}
			if match == asDenial {
				k.Level = gate.LevelDeny
			}
			line := onLine(k, finding)
			if known[i] || finding.Fixed || used[k] >= b.counts[k] || match == sameLine && usedOnLine[line] >= b.lines[line] {
				continue
			}
			used[k]++
			usedOnLine[line]++
			known[i] = true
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
