package value

import (
	"math"
	"path"
	"strings"
)

// maxPath is Linux's longest path. Longer text is not compared or treated as one.
const maxPath = 4096

// everyEntry stands in a path for each entry of a folder in turn.
const everyEntry = Hole + Hole

// Here stands at the start of a path for the folder that the program started in, wherever it has gone since.
const Here = "$PWD"

// Entry returns the name of each entry of a folder.
func Entry() *Value { return &Value{Kind: Text, Text: everyEntry, Num: math.NaN()} }

// Globbed returns the paths that a glob matches.
func Globbed(pattern string) string {
	parts := strings.Split(pattern, "/")
	for i, part := range parts {
		if part == Hole {
			parts[i] = everyEntry
		}
	}
	return strings.Join(parts, "/")
}

// JoinPath returns os.path.join(parts...) as Text, or pathlib.Path(parts...) as a Path.
func (c *Calculator) JoinPath(kind Kind, parts ...*Value) *Value {
	joined := c.Text(Text, "")
	if kind == Path && len(parts) == 0 {
		return Pattern(Path, ".")
	}
	for _, part := range parts {
		joined = c.Cross(joined, part, func(head, tail *Value) *Value {
			switch {
			case tail.IsText() && strings.HasPrefix(tail.Text, "/"):
				return tail
			case head.IsText() && (head.Text == "" || strings.HasSuffix(head.Text, "/")):
				return c.Concat(head, tail)
			}
			return c.Concat(head, c.Text(Text, "/"), tail)
		})
	}
	if kind == Text {
		return joined
	}
	return joined.Map(func(option *Value) *Value { return option.Reshaped(Path, nil) })
}

// Reshaped returns a path that Python derives from v in a way that is only
// roughly reproduced, so it is never exact.
func (v *Value) Reshaped(kind Kind, change func(string) string) *Value {
	if !v.IsText() || len(v.Text) > maxPath {
		v = AnyText.Tainted(v.Taints())
	}
	reshaped := Pattern(kind, v.Text)
	if change != nil {
		reshaped.Text = change(v.Text)
	}
	if !v.Has(Exact | Quoted) {
		reshaped.Flags &^= Quoted
	}
	return reshaped.Tainted(v.Taint)
}

// Parent returns the folder that holds a path.
func Parent(name string) string {
	name = strings.TrimSuffix(name, "/")
	switch {
	case name == "":
		return "/"
	case name == "~":
		return "/home"
	case strings.HasSuffix(name, Hole):
		return Hole
	case name == Here || name == "." || path.Base(name) == "..":
		return name + "/.."
	}
	return path.Dir(name)
}

// ExpandHome writes the home folder's variable as ~, and any other variable as a hole.
func ExpandHome(name string) string {
	for _, home := range []string{"$HOME", "${HOME}"} {
		if rest, ok := strings.CutPrefix(name, home); ok && (rest == "" || rest[0] == '/') {
			name = "~" + rest
		}
	}
	if before, _, found := strings.Cut(name, "$"); found {
		return before + Hole
	}
	return name
}

// Where a path starts.
const (
	FromRoot    = "absolute"
	FromHome    = "home"
	FromParent  = "parent"
	FromHere    = "relative"
	FromUnknown = "unknown"
	FromURL     = "url"
)

// Normalize cleans a path and says where it starts. cwd is the folder that the program
// has changed to, or "". It reports false for text that says nothing about a path.
func Normalize(name, cwd string) (clean, start string, ok bool) {
	if len(name) > maxPath || strings.Trim(name, Hole) == "" || strings.Contains(name, "\n") {
		return "", "", false
	}
	if scheme, rest, found := strings.Cut(name, "://"); found && !strings.ContainsAny(scheme, "/ *") {
		if local := strings.ToLower(scheme); local != "file" && !strings.HasSuffix(local, "unix") {
			return name, FromURL, true
		}
		name = "/" + rest
	}
	name = strings.ReplaceAll(name, everyEntry+"/"+everyEntry, everyEntry)
	if rest, found := strings.CutPrefix(name, Here); found {
		name = "./" + rest
	} else if cwd != "" && strings.IndexAny(name, "/~*") != 0 {
		name = cwd + "/" + name
	}
	switch {
	case strings.HasPrefix(name, "~"):
		// Any home is two folders deep at most, so ~/../.. is the root.
		_, rest, _ := strings.Cut(name, "/")
		clean = path.Clean("/home/~/" + rest)
		if inside, found := strings.CutPrefix(clean, "/home/~"); found {
			return "~" + inside, FromHome, true
		}
		return clean, FromRoot, true
	case strings.HasPrefix(name, Hole):
		if clean = path.Clean(name); !strings.HasPrefix(clean, Hole) {
			clean = Hole + "/" + clean
		}
		return clean, FromUnknown, true
	}
	clean = path.Clean(name)
	if inside, found := strings.CutPrefix(clean, "/proc/self/root/"); found {
		clean = "/" + inside
	}
	switch {
	case clean[0] == '/':
		return clean, FromRoot, true
	case clean == ".." || strings.HasPrefix(clean, "../"):
		return clean, FromParent, true
	}
	return clean, FromHere, true
}

// TextOnly returns v if it is text, and an unknown value otherwise.
func (v *Value) TextOnly() *Value {
	if v.IsText() {
		return v
	}
	return nil
}

// Separators returns how many slashes a path is known to have.
func (v *Value) Separators() float64 {
	switch {
	case !v.IsText():
		return 0
	case v.Elem != nil: // too long to build: copies of Elem
		return v.Num / v.Elem.Num * v.Elem.Separators()
	}
	return float64(strings.Count(v.Text[:min(len(v.Text), 4*maxPath)], "/"))
}

// copiesOf returns long text that is made of copies of a known piece.
func copiesOf(piece *Value, length float64) *Value {
	text := SizedText(piece.Kind, length)
	if piece.Has(Exact) && piece.Num > 0 {
		text.Elem = piece
	}
	if piece.isHarmless() {
		text.Flags = Quoted
	}
	return text
}
