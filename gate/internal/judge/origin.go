package judge

import (
	"path/filepath"
	"strings"

	"github.com/gate/gate/gate/internal/dependencies"
	"github.com/gate/gate/gate/internal/imports"
)

// catalogFor returns what reads the manifests around a source whose imports are followed.
// For a run, whose roots are confined, it reads only the workspace.
func catalogFor(source Source, s Setting) *dependencies.Catalog {
	switch {
	case s.Roots == nil:
		return dependencies.NewCatalog("")
	case source.Workspace != "":
		return dependencies.NewCatalog(source.Workspace)
	}
	return nil
}

// originsOf returns the analysis's Options.Origin. local is nil where imports are not followed.
func originsOf(source Source, s Setting, local *localImports) func(module string) (origin, problem string) {
	declared := &dependencies.Source{Catalog: s.catalog, Folder: s.folder, Code: source.Code}
	return func(module string) (origin, problem string) {
		top, _, _ := strings.Cut(module, ".")
		var form imports.Form
		if local != nil && local.facts[top] != nil {
			form = imports.Form(local.facts[top][0].Form)
		}
		switch {
		case form != "" && form != imports.Namespace:
			return dependencies.Local, ""
		case dependencies.IsStandard(top):
			return dependencies.Standard, ""
		case declared.Folder == "":
			declared.Folder, _ = filepath.Abs(filepath.Dir(source.Path))
		}
		// A folder without __init__.py loses to an installed package of its name.
		if origin, problem = declared.Origin(top); form != "" && origin != dependencies.Declared {
			return dependencies.Local, ""
		}
		return origin, problem
	}
}
