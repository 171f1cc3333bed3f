package dependencies

import (
	_ "embed"
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"
)

//go:embed standard.txt
var standardText string

//go:embed providers.txt
var providersText string

// rows yields the words of each line that is no comment.
func rows(text string) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		for line := range strings.Lines(text) {
			if words := strings.Fields(line); len(words) > 0 && words[0] != "#" && !yield(words) {
				return
			}
		}
	}
}

var standard = sync.OnceValue(func() map[string]bool {
	modules := make(map[string]bool, 400)
	for words := range rows(standardText) {
		for _, module := range words {
			modules[module] = true
		}
	}
	return modules
})

// IsStandard reports whether a top-level module belongs to any supported Python.
func IsStandard(module string) bool { return standard()[module] }

var providers = sync.OnceValue(func() map[string][]string {
	byModule := map[string][]string{}
	for words := range rows(providersText) {
		byModule[words[0]] = append(byModule[words[0]], words[1:]...)
	}
	return byModule
})

// distributions is a set of normalised names of packages that can be installed.
type distributions map[string]bool

var leadingName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9][\w.-]*`) })

// add takes the name from a requirement such as "Pillow[avif]>=10".
func (d distributions) add(requirement string) {
	if name := leadingName().FindString(strings.TrimSpace(requirement)); name != "" {
		d[normalised(name)] = true
	}
}

func normalised(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '-' || r == '_' || r == '.' }), "-")
}

// provide reports whether one of d provides a top-level module, or is sure to bring it.
func (d distributions) provide(module string) bool {
	name := normalised(module)
	if d[name] {
		return true
	}
	for declared := range d {
		if isNamedAfter(declared, name) {
			return true
		}
		for _, provider := range providers()[module] {
			if family, isFamily := strings.CutSuffix(provider, "*"); declared == provider || isFamily && strings.HasPrefix(declared, family) {
				return true
			}
		}
	}
	return false
}

// isNamedAfter holds for python-dotenv and dotenv, PyYAML and yaml, fpdf2 and fpdf, or drf-flex-fields and
// rest_flex_fields. It also holds for a plugin such as pytest-django, which cannot be used without what it extends.
func isNamedAfter(distribution, module string) bool {
	if strings.HasPrefix(distribution, "types-") || strings.HasSuffix(distribution, "-stubs") {
		return false
	}
	if words := "-" + distribution + "-"; strings.Contains(words, "-"+module+"-") {
		return true
	}
	for _, framework := range []string{"rest-", "rest-framework-"} {
		if plugin, found := strings.CutPrefix(module, framework); found && slices.Contains([]string{"drf-", "djangorestframework-"}, strings.TrimSuffix(distribution, plugin)) {
			return true
		}
	}
	joined, module := strings.ReplaceAll(distribution, "-", ""), strings.ReplaceAll(module, "-", "")
	before, after, found := strings.Cut(joined, module)
	return found && slices.Contains([]string{"", "py", "python", "django"}, before) &&
		slices.Contains([]string{"", "py", "s"}, strings.TrimRight(after, "0123456789")) || joined+"s" == module
}
