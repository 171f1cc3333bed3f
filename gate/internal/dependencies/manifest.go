package dependencies

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
)

// A declaration is what some manifests say.
type declaration struct {
	names distributions
	// complete says that one of them is meant to list all that the project needs.
	complete bool
	problem  string
}

// maxIncluded bounds the requirements files of one folder, with those that they include.
const maxIncluded = 256

// reader reads the manifests of one folder.
type reader struct {
	declaration
	files *files
	seen  map[string]bool
}

func isListing(name string) bool { return path.Ext(name) == ".txt" || path.Ext(name) == ".in" }

func newReader(files *files) *reader {
	return &reader{declaration: declaration{names: distributions{}}, files: files, seen: map[string]bool{}}
}

func isLock(name string) bool {
	return slices.Contains([]string{"Pipfile.lock", "pdm.lock", "poetry.lock", "uv.lock"}, name) ||
		strings.HasPrefix(name, "pylock.") && strings.HasSuffix(name, ".toml")
}

// entry reads a file or folder if its name makes it a manifest.
func (r *reader) entry(folder, name string) {
	switch file := filepath.Join(folder, name); {
	case name == "Pipfile.lock":
		r.read(file, func(text []byte) error { return r.document(text, json.Unmarshal, name) })
	case name == "pyproject.toml":
		r.read(file, func(text []byte) error { return r.project(folder, text) })
	case name == "Pipfile", isLock(name):
		r.read(file, func(text []byte) error { return r.document(text, toml.Unmarshal, name) })
	case name == "setup.py", name == "setup.cfg", name == "environment.yml", name == "environment.yaml":
		r.read(file, r.anyNames)
	case name == "requirements":
		for _, inner := range r.files.list(file) {
			if isListing(inner.Name()) {
				r.requirements(filepath.Join(file, inner.Name()))
			}
		}
	case isListing(name) && strings.Contains(name, "requirements"):
		r.requirements(file)
	}
}

// project reads a pyproject.toml, and the requirements files that setuptools takes in place of its list.
func (r *reader) project(folder string, text []byte) error {
	var document map[string]any
	if err := toml.Unmarshal(text, &document); err != nil {
		return err
	}
	var given any = document
	for _, key := range []string{"tool", "setuptools", "dynamic", "dependencies", "file"} {
		table, _ := given.(map[string]any)
		given = table[key]
	}
	list, _ := given.([]any)
	for _, item := range append(list, given) {
		if name, _ := item.(string); isListing(name) {
			r.requirements(filepath.Join(folder, name))
		}
	}
	r.collectLists(document, "pyproject.toml")
	return nil
}

func (r *reader) read(file string, parse func(text []byte) error) {
	text, err := r.files.read(file)
	if err == nil {
		err = parse(text)
	}
	if broken, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := broken.Position()
		err = fmt.Errorf("line %d is not valid TOML", line)
	}
	if err != nil && r.problem == "" {
		r.problem = fmt.Sprintf("%s: %v", filepath.Base(file), err)
	}
}

// Where documents list requirements, as text or as the keys of a table. A * is each key or item.
var (
	requirementLists = map[string][]string{
		"pyproject.toml": {"project.dependencies", "tool.poetry.dependencies"},
		"Pipfile":        {"packages"},
		"Pipfile.lock":   {"default"},
		"script":         {"dependencies"},
		"lock":           {"package.*.name", "packages.*.name"},
	}
	furtherLists = []string{
		"project.name", "project.optional-dependencies.*", "dependency-groups.*", "build-system.requires",
		"tool.poetry.name", "tool.poetry.dev-dependencies", "tool.poetry.group.*.dependencies", "tool.pdm.dev-dependencies.*",
		"tool.uv.dev-dependencies", "tool.rye.dev-dependencies", "tool.hatch.envs.*.dependencies",
		"tool.hatch.envs.*.extra-dependencies", "tool.pixi.dependencies", "tool.pixi.pypi-dependencies", "dev-packages", "develop",
	}
)

func (r *reader) document(text []byte, unmarshal func([]byte, any) error, kind string) error {
	var document map[string]any
	if err := unmarshal(text, &document); err != nil {
		return err
	}
	r.collectLists(document, kind)
	return nil
}

func (r *reader) collectLists(document map[string]any, kind string) {
	lists, isListed := requirementLists[kind]
	if !isListed {
		lists = requirementLists["lock"]
	}
	for _, list := range lists {
		r.complete = r.collect(document, strings.Split(list, ".")) || r.complete
	}
	for _, list := range furtherLists {
		r.collect(document, strings.Split(list, "."))
	}
}

// collect adds the requirements at the end of some keys, and reports whether the document has those keys.
func (r *reader) collect(node any, keys []string) (found bool) {
	switch node := node.(type) {
	case string:
		r.names.add(node)
	case []any:
		for _, item := range node {
			if _, isText := item.(string); isText || len(keys) > 0 {
				found = r.collect(item, keys[min(1, len(keys)):]) || found
			}
		}
	case map[string]any:
		for key, item := range node {
			if len(keys) == 0 {
				r.names.add(key)
			} else if keys[0] == key || keys[0] == "*" {
				found = r.collect(item, keys[1:]) || found
			}
		}
	}
	return found || len(keys) == 0
}

// requirements reads a file in pip's format.
func (r *reader) requirements(file string) {
	if r.seen[file] || len(r.seen) == maxIncluded {
		return
	}
	r.seen[file], r.complete = true, true
	r.read(file, func(text []byte) error {
		for line := range strings.FieldsFuncSeq(string(text), func(r rune) bool { return r == '\n' || r == '\r' }) {
			words := strings.Fields(strings.Replace(line, "--requirement=", "-r ", 1))
			if len(words) > 0 && (words[0] == "-e" || words[0] == "--editable") {
				words = words[1:]
			}
			switch {
			case len(words) == 0 || words[0][0] == '#':
			case len(words) > 1 && (words[0] == "-r" || words[0] == "--requirement") && isListing(words[1]):
				r.requirements(filepath.Join(filepath.Dir(file), words[1]))
			case strings.Contains(words[0], "egg="):
				r.names.add(words[0][strings.Index(words[0], "egg=")+len("egg="):])
			case strings.Contains(words[0], "/") && !strings.Contains(strings.Split(words[0], ":")[0], "@"): // a repository, a folder or a wheel
				name := strings.TrimSuffix(strings.Split(path.Base(words[0]), "@")[0], ".git")
				if r.names.add(name); strings.HasSuffix(name, ".whl") {
					r.names.add(strings.Split(name, "-")[0])
				}
			default:
				r.names.add(words[0])
			}
		}
		return nil
	})
}

var listedName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)(?:["']|^\s+(?:- )?|^- |= )([A-Za-z][\w.-]*)`)
})

// anyNames is for setup.py and its kin, which only running them could read exactly. Whatever they name may be declared.
func (r *reader) anyNames(text []byte) error {
	for _, match := range listedName().FindAllSubmatch(text, -1) {
		r.names.add(string(match[1]))
	}
	return nil
}

// scriptDeclaration reads the block of PEP 723 in a script, if there is one.
func scriptDeclaration(code []byte) declaration {
	const opening = "# /// script"
	start := bytes.Index(code, []byte(opening))
	if start < 0 || len(bytes.TrimPrefix(code[:start], []byte("\ufeff"))) > 0 && code[start-1] != '\n' {
		return declaration{}
	}
	r := newReader(nil)
	var block []byte
	for line := range bytes.Lines(code[start:]) {
		switch line = bytes.TrimRight(line, " \t\r\n"); {
		case string(line) == "# ///":
			if r.complete = true; r.document(block, toml.Unmarshal, "script") != nil {
				r.problem = "the script's metadata is not valid TOML"
			}
			return r.declaration
		case !bytes.HasPrefix(line, []byte("#")):
			return declaration{}
		case string(line) != opening:
			block = append(append(block, line[1:]...), '\n')
		}
	}
	return declaration{}
}
