package library

import (
	"math"
	"os"
	"path"
	"strings"

	"github.com/gate/gate/analyzer/internal/cost"
	"github.com/gate/gate/analyzer/internal/report"
	"github.com/gate/gate/analyzer/internal/value"
)

// addPaths models the functions that build paths.
func (l Models) addPaths() {
	constant := func(kind value.Kind, text string) func(*Call) *value.Value {
		return returning(value.Pattern(kind, text))
	}
	for _, module := range []string{"os", "os.path"} {
		l.Add(module, "sep", Model{Constant: "/"})
		l.Add(module, "curdir", Model{Constant: "."})
		l.Add(module, "pardir", Model{Constant: ".."})
		l.Add(module, "devnull", Model{Constant: "/dev/null"})
	}
	l.def("os.path", "join", func(c *Call) *value.Value { return c.Calc.JoinPath(value.Text, c.Positional()...) })
	l.def("os.path", "abspath normpath realpath expanduser", reshape(value.Text, nil))
	l.def("os", "fspath fsencode fsdecode", reshape(value.Text, nil))
	l.def("os.path", "expandvars", modelExpandVariables)
	l.def("os.path", "dirname", reshape(value.Text, value.Parent))
	l.def("pathlib", "Path", func(c *Call) *value.Value { return c.Calc.JoinPath(value.Path, c.Positional()...) })
	l.def("pathlib.Path", "home", constant(value.Path, "~"))
	l.def("pathlib.Path", "cwd", current(value.Path))
	l.def("os", "getcwd", current(value.Text))
	l.def("pathlib.Path", "absolute expanduser resolve", reshape(value.Path, nil))
	l.def("pathlib.Path", "as_posix __str__ __fspath__", reshape(value.Text, nil))
	l.def("pathlib.Path", "joinpath", func(c *Call) *value.Value {
		return c.Calc.JoinPath(value.Path, append([]*value.Value{c.Receiver}, c.Positional()...)...)
	})
	l.def("pathlib.Path", "with_name with_stem with_suffix", func(c *Call) *value.Value {
		name := c.First()
		if c.Method != "with_name" {
			name = nil
		}
		return c.Calc.JoinPath(value.Path, c.Receiver.Reshaped(value.Path, value.Parent), name)
	})
	l.def("pathlib.Path", "exists is_dir is_file stat", modelInert)
	l.def("urllib.parse", "urljoin", modelJoinURL)
	l.def("urllib.request", "Request", modelRequest)
	l.def("tempfile", "gettempdir", constant(value.Text, "/tmp"))
	// A process's own number stands in /proc for "self".
	l.def("os", "getpid", constant(value.Text, "self"))
	l.Add("os", "chdir", Model{Call: modelChdir, Ways: cost.Fallible})

	l.Add("os", "listdir", Model{Call: listing(entryName), Acts: true})
	l.Add("os", "scandir", Model{Call: listing(inside(value.Path)), Acts: true})
	l.Add("os", "walk", Model{Call: listing(walkEntry), Acts: true})
	l.Add("glob", "glob iglob", Model{Call: listing(matching), Acts: true})
	l.Add("pathlib.Path", "iterdir", Model{Call: listing(inside(value.Path))})
	l.Add("pathlib.Path", "glob rglob", Model{Call: modelPathGlob})
}

func reshape(kind value.Kind, change func(string) string) func(*Call) *value.Value {
	return func(c *Call) *value.Value {
		return c.pathArgument(0, "path").Value.Map(func(v *value.Value) *value.Value { return v.Reshaped(kind, change) })
	}
}

// modelJoinURL knows the host only if the second part starts as a whole URL or as a path must.
func modelJoinURL(c *Call) *value.Value {
	base, rest := c.Arg(0, "base").TextOnly(), c.Arg(1, "url").TextOnly()
	if rest != nil {
		switch start, _, _ := strings.Cut(rest.Text, value.Hole); {
		case strings.HasPrefix(start, "http://") || strings.HasPrefix(start, "https://"):
			return rest.Reshaped(value.Text, nil)
		case !strings.Contains(start, ":") && !strings.HasPrefix(start, "//") && (start == rest.Text || len(start) > 1 && strings.Contains(start, "/")):
			base = c.Calc.Concat(base, value.NewText(value.Text, "/"))
		}
	}
	return c.Calc.Concat(base, nil).Tainted(c.Taint())
}

func modelExpandVariables(c *Call) *value.Value {
	if text := c.First(); text.IsText() {
		os.Expand(report.Shown(text.Text), func(name string) string {
			c.Interp.Item(c.Interp.Lookup("os.environ"), value.NewText(value.Text, name))
			return ""
		})
	}
	return reshape(value.Text, value.ExpandHome)(c)
}

// pathArgument counts the receiver of a Path's method as the first argument.
func (c *Call) pathArgument(position int, keyword string) Argument {
	if c.Receiver.Is(value.Path) {
		if position == 0 {
			return Argument{Node: c.ReceiverNode(), Value: c.Receiver}
		}
		position--
	}
	found, _ := c.Find(position, keyword)
	found.Absent, found.Value = found.Value == value.Nothing, found.Value.Bound()
	return found
}

// AttributeOfPath returns an attribute of a Path that is not a method, or value.Nothing.
func AttributeOfPath(owner *value.Value, attr string) *value.Value {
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
	return value.Nothing
}

func modelChdir(c *Call) *value.Value {
	to := value.Hole
	if c.First().IsText() {
		to = c.First().Text
	}
	folder, _, known := value.Normalize(to, c.Interp.Folder())
	if !known {
		folder = value.Hole
	}
	c.Interp.Chdir(folder)
	inner, start, _ := value.Normalize(to, "")
	if goesUp := start == value.FromRoot || start == value.FromHome || start == value.FromParent; goesUp || !c.First().IsText() || strings.HasPrefix(to, value.Here) {
		c.Cost.Released |= cost.FolderDepth
	} else {
		c.charge(cost.FolderDepth, float64(1+strings.Count(inner, "/")))
	}
	return nil
}

// current models a function that returns the current folder, which stays that one after a later chdir.
func current(kind value.Kind) modelFunc {
	return func(c *Call) *value.Value {
		folder := c.Interp.Folder()
		if strings.IndexAny(folder, "/~*") != 0 {
			folder = strings.TrimSuffix(value.Here+"/"+folder, "/")
		}
		return value.Pattern(kind, folder)
	}
}

// listing models a function that lists a folder, given what each entry is.
func listing(entry func(*Call, *value.Value) *value.Value) func(*Call) *value.Value {
	return func(c *Call) *value.Value {
		folder := c.pathArgument(0, "path").Value
		if c.Receiver == nil && len(c.Args)+len(c.Keywords) == 0 {
			folder = value.NewText(value.Text, ".")
		}
		c.Interp.AccessFile(folder, List)
		return value.AnyList(entry(c, folder), math.NaN(), 0)
	}
}

// entryName is a bare name, which is also a path if the folder is the current one.
func entryName(c *Call, folder *value.Value) *value.Value {
	if folder.IsText() && (folder.Text == "." || folder.Text == value.Here) {
		return inside(value.Text)(c, value.NewText(value.Text, "."))
	}
	return value.Entry()
}

func inside(kind value.Kind) func(*Call, *value.Value) *value.Value {
	return func(c *Call, folder *value.Value) *value.Value { return c.Calc.JoinPath(kind, folder, value.Entry()) }
}

func walkEntry(c *Call, top *value.Value) *value.Value {
	entries := value.AnyList(value.Entry(), math.NaN(), 0)
	return value.NewList([]*value.Value{c.Calc.JoinPath(value.Text, top, value.Entry()), entries, entries}, value.Frozen)
}

func matching(_ *Call, pattern *value.Value) *value.Value {
	return pattern.Map(func(v *value.Value) *value.Value {
		match := v.Reshaped(value.Text, value.Globbed)
		if v.Has(value.Exact) && v.Text == value.Hole {
			match.Text = "./" + match.Text
		}
		match.Flags &^= value.Quoted
		return match
	})
}

func modelPathGlob(c *Call) *value.Value {
	matches := c.Calc.JoinPath(value.Path, c.pathArgument(0, "").Value, matching(c, c.pathArgument(1, "pattern").Value))
	c.Interp.AccessFile(matches, List)
	return value.AnyList(matches, math.NaN(), value.Iterator)
}
