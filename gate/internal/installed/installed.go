// Package installed reads what an interpreter can import, to tell the code's author what is missing and what is there.
package installed

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/gate/gate/gate/internal/pattern"
	"github.com/gate/gate/runner"
)

const maxListed = 25

// kinds groups the modules that can often stand in for each other.
var kinds = []string{
	"pandas polars duckdb pyarrow sqlite3 csv",
	"matplotlib seaborn plotly altair bokeh plotnine",
	"numpy scipy statsmodels statistics",
	"sklearn xgboost lightgbm catboost torch tensorflow keras jax",
	"sympy mpmath fractions",
	"PIL cv2 skimage imageio",
	"requests httpx aiohttp urllib3 urllib",
	"bs4 lxml html5lib html.parser",
	"openpyxl xlrd xlsxwriter python_calamine",
	"pypdf PyPDF2 pdfplumber fitz pdfminer",
	"yaml ruamel",
	"toml tomli tomlkit tomllib",
	"nltk spacy gensim",
	"networkx igraph",
	"pytz dateutil pendulum arrow zoneinfo",
	"pytest unittest",
	"tabulate prettytable rich",
}

var (
	moduleFile   = pattern.Lazy(`^([A-Za-z]\w*)(?:|\.py|\..*so)$`)
	metadataFile = pattern.Lazy(`^([\w.]+)(?:-([^-]+))?.*\.(?:dist|egg)-info$`)
	separators   = pattern.Lazy(`[-_.]+`)
	// The later forms are those of pandas, for a format that needs a further package.
	missing = pattern.Lazy("(?:No module named '?|Missing optional dependency '|`Import )(\\w{1,64})")
)

// contents is what the folders of an interpreter's path hold.
type contents struct {
	// modules says of each top-level module whether it is a package from outside the standard library.
	modules map[string]bool
	// versions is keyed by each distribution's normalised name.
	versions map[string]string
}

func read(folders []string) contents {
	c := contents{map[string]bool{}, map[string]string{}}
	for _, folder := range slices.Backward(folders) { // the first wins
		entries, _ := os.ReadDir(folder) // a path may name folders that do not exist
		for _, entry := range entries {
			if parts := metadataFile().FindStringSubmatch(entry.Name()); parts != nil {
				c.versions[normalise(parts[1])] = parts[2]
			} else if parts := moduleFile().FindStringSubmatch(entry.Name()); parts != nil {
				c.modules[parts[1]] = strings.Contains(folder, "-packages") && parts[0] == parts[1]
			}
		}
	}
	return c
}

func normalise(name string) string { return strings.ToLower(separators().ReplaceAllString(name, "-")) }

func (c contents) has(module string) bool {
	top, _, _ := strings.Cut(module, ".")
	_, found := c.modules[top]
	return found
}

// Missing explains the message of an exception that blames a module which is not in folders.
func Missing(message string, folders []string) (advice []runner.Advice) {
	parts := missing().FindStringSubmatch(message)
	if parts == nil {
		return nil
	}
	name, c := parts[1], read(folders)
	if c.has(name) { // only a part of it is missing
		return nil
	}
	var offers []string
	if name == "IPython" {
		offers = append(offers, "display() needs no import")
	}
	if similar := c.similar(name); len(similar) > 0 {
		offers = append(offers, "similar modules that are there: "+strings.Join(similar, ", "))
	}
	if packages := c.packages(); len(packages) > 0 {
		offers = append(offers, "installed packages: "+strings.Join(packages, ", "))
	}
	cause := name + " is not installed, and nothing can be installed in the sandbox"
	return []runner.Advice{{Cause: cause, Remedy: cmp.Or(strings.Join(offers, "; "), "use the standard library")}}
}

// similar lists the modules that do the same kind of work, and then those that are spelt nearly alike.
func (c contents) similar(name string) (found []string) {
	for _, kind := range kinds {
		if members := strings.Fields(kind); slices.Contains(members, name) {
			return slices.DeleteFunc(members, func(member string) bool { return !c.has(member) })
		}
	}
	for _, module := range slices.Sorted(maps.Keys(c.modules)) {
		if len(found) < 3 && levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(module)) <= min(len(name)/3, 2) {
			found = append(found, module)
		}
	}
	return found
}

// packages lists the well-known ones first, since a long list is cut.
func (c contents) packages() []string {
	var names []string
	for _, name := range append(strings.Fields(strings.Join(kinds, " ")), slices.Sorted(maps.Keys(c.modules))...) {
		if c.modules[name] && name != "pip" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) > maxListed {
		return append(names[:maxListed], fmt.Sprintf("and %d more", len(names)-maxListed))
	}
	return names
}
