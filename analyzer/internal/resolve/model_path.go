package resolve

import (
	"math"
	"os"
	"path"
	"strings"

	"github.com/gate/gate/analyzer/internal/value"
)

// addPaths models the functions that build paths.
func (l library) addPaths() {
	constant := func(kind value.Kind, text string) func(*walker, *call) *value.Value {
		return returning(value.Pattern(kind, text))
	}
	for _, module := range []string{"os", "os.path"} {
		l.add(module, "sep", model{constant: "/"})
		l.add(module, "pardir", model{constant: ".."})
		l.add(module, "devnull", model{constant: "/dev/null"})
	}
	l.def("os.path", "join", func(w *walker, c *call) *value.Value { return w.JoinPath(value.Text, c.positional()...) })
	l.def("os.path", "abspath normpath realpath expanduser", reshape(value.Text, nil))
	l.def("os", "fspath fsencode fsdecode", reshape(value.Text, nil))
	l.def("os.path", "expandvars", modelExpandVariables)
	l.def("os.path", "dirname", reshape(value.Text, value.Parent))
	l.def("pathlib", "Path", func(w *walker, c *call) *value.Value { return w.JoinPath(value.Path, c.positional()...) })
	l.def("pathlib.Path", "home", constant(value.Path, "~"))
	l.def("pathlib.Path", "cwd", constant(value.Path, value.Hole))
	l.def("pathlib.Path", "absolute expanduser resolve", reshape(value.Path, nil))
	l.def("pathlib.Path", "as_posix __str__ __fspath__", reshape(value.Text, nil))
	l.def("pathlib.Path", "joinpath", func(w *walker, c *call) *value.Value {
		return w.JoinPath(value.Path, append([]*value.Value{c.receiver}, c.positional()...)...)
	})
	l.def("pathlib.Path", "with_name with_stem with_suffix", func(w *walker, c *call) *value.Value {
		name := c.first()
		if c.method != "with_name" {
			name = nil
		}
		return w.JoinPath(value.Path, c.receiver.Reshaped(value.Path, value.Parent), name)
	})
	l.def("pathlib.Path", "exists is_dir is_file stat", modelInert)
	l.def("urllib.parse", "urljoin", func(w *walker, c *call) *value.Value {
		return w.Concat(c.first().TextOnly(), nil).Tainted(c.taint())
	})
	l.def("tempfile", "gettempdir", constant(value.Text, "/tmp"))
	// A process's own number stands in /proc for "self".
	l.def("os", "getpid", constant(value.Text, "self"))
	l.add("os", "chdir", model{call: modelChdir, ways: fallible})

	l.add("os", "listdir", model{call: listing(func(*walker, *value.Value) *value.Value { return value.Entry() }), acts: true})
	l.add("os", "scandir", model{call: listing(inside(value.Path)), acts: true})
	l.add("os", "walk", model{call: listing(walkEntry), acts: true})
	l.add("glob", "glob iglob", model{call: listing(matching), acts: true})
	l.add("pathlib.Path", "iterdir", model{call: listing(inside(value.Path))})
	l.add("pathlib.Path", "glob rglob", model{call: modelPathGlob})
}

func reshape(kind value.Kind, change func(string) string) func(*walker, *call) *value.Value {
	return func(_ *walker, c *call) *value.Value {
		return c.pathArgument(0, "path").value.Map(func(v *value.Value) *value.Value { return v.Reshaped(kind, change) })
	}
}

func modelExpandVariables(w *walker, c *call) *value.Value {
	if text := c.first(); text.IsText() {
		os.Expand(shown(text.Text), func(name string) string {
			w.item(c.at, w.named("os.environ", false).value(), value.NewText(value.Text, name))
			return ""
		})
	}
	return reshape(value.Text, value.ExpandHome)(w, c)
}

// pathArgument counts the receiver of a Path's method as the first argument.
func (c *call) pathArgument(position int, keyword string) argument {
	if c.receiver.Is(value.Path) {
		if position == 0 {
			return argument{node: c.receiverNode(), value: c.receiver}
		}
		position--
	}
	found, _ := c.find(position, keyword)
	found.value = found.value.Bound()
	return found
}

func (w *walker) attributeOfPath(owner *value.Value, attr string) *value.Value {
	switch attr {
	case "parent":
		return owner.Reshaped(value.Path, value.Parent)
	case "path": // of an entry from os.scandir
		return owner.As(value.Text)
	case "name":
		return owner.Reshaped(value.Text, path.Base)
	case "parents", "parts", "stem", "suffix":
		return value.Derived(owner)
	}
	return bound(w.memberOf(w.named("pathlib.Path", false), attr), owner)
}

func modelChdir(w *walker, c *call) *value.Value {
	to, cwd := c.first(), w.cwd
	w.cwd = ""
	if !to.IsText() {
		w.released |= 1 << folderDepth
		return nil
	}
	switch folder, start, _ := value.Normalize(to.Text, cwd); start {
	case value.FromRoot, value.FromHome:
		w.cwd = folder
		w.released |= 1 << folderDepth
	case value.FromParent:
		w.released |= 1 << folderDepth
	default:
		w.charge(cost{resource: folderDepth, at: c.at, name: c.name, amount: float64(1 + strings.Count(folder, "/"))})
	}
	return nil
}

// listing models a function that lists a folder, given what each entry is.
func listing(entry func(*walker, *value.Value) *value.Value) func(*walker, *call) *value.Value {
	return func(w *walker, c *call) *value.Value {
		folder := c.pathArgument(0, "path").value
		w.accessFile(c, folder, accessList)
		return value.AnyList(entry(w, folder), math.NaN(), 0)
	}
}

func inside(kind value.Kind) func(*walker, *value.Value) *value.Value {
	return func(w *walker, folder *value.Value) *value.Value { return w.JoinPath(kind, folder, value.Entry()) }
}

func walkEntry(w *walker, top *value.Value) *value.Value {
	entries := value.AnyList(value.Entry(), math.NaN(), 0)
	return value.NewList([]*value.Value{w.JoinPath(value.Text, top, value.Entry()), entries, entries}, value.Frozen)
}

func matching(_ *walker, pattern *value.Value) *value.Value {
	return pattern.Map(func(v *value.Value) *value.Value {
		match := v.Reshaped(value.Text, value.Globbed)
		match.Flags &^= value.Quoted
		return match
	})
}

func modelPathGlob(w *walker, c *call) *value.Value {
	matches := w.JoinPath(value.Path, c.pathArgument(0, "").value, matching(w, c.pathArgument(1, "pattern").value))
	w.accessFile(c, matches, accessList)
	return value.AnyList(matches, math.NaN(), iterator)
}
