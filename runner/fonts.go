//go:build linux && (amd64 || arm64)

package runner

import (
	"context"
	"encoding/json"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gate/gate/runner/internal/python"
)

const listFonts = `
import glob, matplotlib.font_manager
with open(glob.glob(matplotlib.get_cachedir() + "/fontlist-*.json")[0], "rb") as source, open(3, "wb") as channel:
    channel.write(source.read())
`

// fontList answers matplotlib's look for its cache, which it would build in each run's empty home. What a run leaves
// there cannot be trusted, so the first look has a sandbox of its own build the one that is kept.
func (p *nativeProcess) fontList() func(name string) []byte {
	prefix := p.jail.Home + "/.cache/matplotlib/fontlist-"
	list := sync.OnceValue(func() []byte {
		interpreter := p.spec.Python
		fonts, _ := filepath.Glob("/usr/share/fonts/*")
		nested, _ := filepath.Glob("/usr/share/fonts/*/*")
		sources := slices.Concat([]string{interpreter.Executable, "/usr/local/share/fonts"}, interpreter.Path, fonts, nested)
		return python.Derived("fonts", sources, p.buildFontList)
	})
	return func(name string) []byte {
		// The sandbox that builds the list has an interpreter with no known path.
		if !strings.HasPrefix(name, prefix) || path.Ext(name) != ".json" || p.spec.Python.Path == nil || len(list()) == 0 {
			return nil
		}
		return list()
	}
}

// buildFontList gives an empty list if matplotlib fails, so that it is not asked again.
func (p *nativeProcess) buildFontList() ([]byte, error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		select {
		case <-p.Done():
			cancel()
		case <-ctx.Done():
		}
	}()
	own := p.spec.Python
	text, _, err := consult(ctx, python.Question{
		Installation: python.Installation{Executable: own.Executable, Roots: own.roots, Executables: own.executables, Environment: own.environment},
		Args:         []string{"-c", listFonts}, Subprocess: true, // for fc-list
	}, p.spec.Isolation)
	if !json.Valid(text) {
		text = nil
	}
	return text, err
}
