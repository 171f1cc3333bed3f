package facts

// Vocabulary is the part of a policy that steers the analysis. A name in it
// also stands for every name below it.
type Vocabulary struct {
	// Guarded lists the names that are followed wherever they flow.
	Guarded []string `json:"guarded"`
	// Modules lists the modules that are followed as wholes, because an unknown
	// attribute of one could be a guarded name. Their members are not implied.
	Modules []string `json:"modules"`
	// Paths gives labels to paths by glob. In a glob, ** spans folders, and a
	// leading ! takes the label away again.
	Paths map[string][]string `json:"paths"`
	// Sources maps a label to the names whose values carry it. What is read from a
	// path with the same label in Paths carries it too.
	Sources map[string][]string `json:"sources"`
	// Sinks lists the names whose calls are reported when a source reaches them.
	Sinks []string `json:"sinks"`
}
