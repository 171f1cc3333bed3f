package facts

// Vocabulary is the part of a policy that steers the analysis. A name in it
// also stands for every name below it.
type Vocabulary struct {
	// Guarded lists the names that are followed wherever they flow.
	Guarded []string `json:"guarded"`
	// Followed lists names that are followed as guarded ones are, and otherwise read like any
	// other name: their members are not implied, and what they return keeps its usual meaning.
	Followed []string `json:"followed"`
	// Modules lists the modules that are followed as wholes, because an unknown
	// attribute of one could be a guarded name. Their members are not implied.
	Modules []string `json:"modules"`
	// Reexported lists the modules that an attribute of the same name in any other module is
	// taken for, as shutil.os is for os. Other modules are recognised only by a guarded member.
	Reexported []string `json:"reexported"`
	// Ubiquitous lists the modules that are always loaded, so that sys.modules holds them and
	// an attribute of the same name may be one of them even on an object that is not known.
	Ubiquitous []string `json:"ubiquitous"`
	// Paths gives labels to paths by glob. In a glob, ** spans folders, and a
	// leading ! takes the label away again.
	Paths map[string][]string `json:"paths"`
	// Sources maps a label to the names whose values carry it. What is read from a
	// path with the same label in Paths carries it too.
	Sources map[string][]string `json:"sources"`
	// Inputs lists the names whose values the program's user chooses. They have the source "outside",
	// which is followed only as far as ordinary values are.
	Inputs []string `json:"inputs"`
	// Sinks lists the names whose calls are reported when a source reaches them.
	Sinks []string `json:"sinks"`
	// Connections lists the exact names whose calls are connections, by how they are told where to: "url",
	// "host" (a host and a port, or a pair of them), "listen" (likewise), "base" (only by a keyword such as base_url),
	// or the host that they use unless given another.
	Connections map[string][]string `json:"connections"`
	// Texts gives labels to literal text by regular expression. Each must match from the start of
	// the text, and begin with at least two plain characters.
	Texts map[string][]string `json:"texts"`
}
