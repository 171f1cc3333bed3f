// Package facts declares what the analyzer reports and a policy reads.
//
// Facts are keyed by name wherever they can be, because a Rego rule that looks
// a name up is hundreds of times faster than one that scans a list. Names are
// canonical: "os.system" however it was reached, "builtins.eval" for a built-in,
// and "socket.socket.connect" for a method of an object made by a constructor.
package facts

// Facts is everything the analysis found in one source. Each field is a kind of
// fact, and each list is in source order.
type Facts struct {
	// Errors holds text that could not be read, keyed by "syntax" or "limit".
	Errors map[string][]Error `json:"errors"`
	// Imports is keyed by the module and by each package above it.
	Imports map[string][]Import `json:"imports"`
	// References is keyed by the name and by each name above it, so
	// "subprocess" lists every use of anything in that module.
	References map[string][]Reference `json:"references"`
	// Calls is keyed by the exact name called.
	Calls map[string][]Call `json:"calls"`
	// Methods is keyed by the attribute called, unless that is a local function.
	Methods map[string][]Call `json:"methods"`
	// Attributes is keyed by the attribute read, whatever its owner.
	Attributes map[string][]Attribute `json:"attributes"`
	// Lookups is keyed by the mapping read, such as "os.environ".
	Lookups map[string][]Lookup `json:"lookups"`
	// Evaluations is keyed by the function that is given code, such as "builtins.exec".
	Evaluations map[string][]Evaluation `json:"evaluations"`
	// DynamicImports is keyed by the importer that is given an unknown name.
	DynamicImports map[string][]Use `json:"dynamic_imports"`
	// DynamicAttributes is keyed by the owner of an attribute whose name is unknown.
	DynamicAttributes map[string][]Use `json:"dynamic_attributes"`
	// Escapes is keyed by a guarded name that flows where the analysis cannot follow.
	Escapes map[string][]Use `json:"escapes"`
	// Files is keyed by where the path starts ("absolute", "home", "parent",
	// "relative", "unknown" or "url") and by each label the vocabulary gives it. "tree" lists
	// again the deletions of all that is in a folder whose start is known.
	Files map[string][]File `json:"files"`
	// Connections is keyed by "connect" or "listen".
	Connections map[string][]Connection `json:"connections"`
	// Commands is keyed by the program that is started.
	Commands map[string][]Command `json:"commands"`
	// Constants is keyed by the name that is given a known value.
	Constants map[string][]Constant `json:"constants"`
	// Literals holds text that the source spells out. It is keyed by each of the last two words, in
	// lower case, of a name that it is given to, and by each label the vocabulary gives it.
	Literals map[string][]Constant `json:"literals"`
	// Origins holds the imports again, keyed by their origin.
	Origins map[string][]Import `json:"origins"`
	// Flows is keyed by the vocabulary's label of a source that reaches a sink.
	Flows map[string][]Use `json:"flows"`
	// Costs is keyed by resource: "memory", "written", "written_tmp" and "sparse"
	// (bytes), "files", "folder_depth", "temp_files", "descriptors", "workers",
	// "seconds", "steps" (passes of Python loops) and "operations" (floating-point).
	Costs map[string][]Cost `json:"costs"`
	// Squares lists dense n × n arrays where n is the length of loaded data.
	Squares []Use `json:"squares"`
	// Growths lists values that each pass of a loop multiplies in size.
	Growths []Growth `json:"growths"`
	// Loops holds the loops whose own condition never ends them, keyed by the
	// best way out: "statement", "exception", "call" or "none".
	Loops map[string][]Use `json:"loops"`
	// Patterns holds known regular expressions, keyed by "exponential" or "ordinary".
	Patterns map[string][]Pattern `json:"patterns"`
	// Magics is keyed by a notebook magic's name; a shell escape is "!".
	Magics map[string][]Magic `json:"magics"`
}

// Place is a range of source. Lines and columns count from 1, columns in
// characters, and the end is exclusive.
type Place struct {
	// Cell counts a notebook's cells from 1; it is absent in other sources.
	Cell      int `json:"cell,omitempty"`
	Line      int `json:"line"`
	Column    int `json:"column"`
	EndLine   int `json:"end_line"`
	EndColumn int `json:"end_column"`
}

// Error is text that could not be analysed.
type Error struct {
	At      Place  `json:"at"`
	Message string `json:"message"`
}

// Import is a module imported by a statement or by a known name.
type Import struct {
	At Place `json:"at"`
	// Module is the full name; a relative one keeps its leading dots.
	Module string `json:"module"`
	// Names lists what a from-import takes from the module.
	Names []string `json:"names"`
	// Origin is "standard", "local", "declared" (among the project's dependencies), "undeclared",
	// "unknown" where no dependencies are declared, or "unreadable" where they cannot be read.
	Origin string `json:"origin"`
	// Problem says why the project's dependencies cannot be read.
	Problem string `json:"problem,omitempty"`
	// Optional is set where a handler around the import catches ImportError, and for that handler's own fallback.
	Optional bool `json:"optional"`
}

// Reference is a use of a name that the source does not define itself.
type Reference struct {
	// At covers the whole call when the name is called.
	At   Place  `json:"at"`
	Name string `json:"name"`
	// Use is "call", "item" (subscripted or searched), "alias" (given another
	// name), "type" (in an annotation or a type test), "import" (imported and
	// never used), "inspection" (given to a function that only looks at it) or "value".
	Use string `json:"use"`
	// Assumed is set when nothing binds the name's root, as with the names that
	// an agent harness injects.
	Assumed bool `json:"assumed"`
}

// Call is a call with what is known of its arguments. A call in a local
// function appears once for each distinct set of arguments that reaches it.
type Call struct {
	At Place `json:"at"`
	// Callee is the expression called.
	Callee Place  `json:"callee"`
	Name   string `json:"name"`
	// Direct is set when the source spells this call out at At, and the callee can be nothing else.
	Direct   bool                `json:"direct"`
	Args     []Argument          `json:"args"`
	Keywords map[string]Argument `json:"keywords"`
	// Receiver is what stands before the dot of a method.
	Receiver *Argument `json:"receiver,omitempty"`
	// Spread is set when * or ** may pass further arguments.
	Spread bool `json:"spread"`
}

// Argument is what is known of a value.
type Argument struct {
	At Place `json:"at"`
	// Kind is "text", "bytes", "path", "number", "bool", "none", "list", "dict",
	// "name", "object", "function" or "unknown".
	Kind string `json:"kind"`
	// Literal is set when the source spells the value as one constant.
	Literal bool `json:"literal"`
	// Known is set when every value it may have is known in full.
	Known bool `json:"known"`
	// Quoted is set for text whose unknown parts are all numbers, shell-quoted, or known text repeated.
	Quoted bool `json:"quoted"`
	// Text is present when the value is exactly one known text.
	Text *string `json:"text,omitempty"`
	// Number is the largest number it may be; True counts as 1.
	Number *float64 `json:"number,omitempty"`
	// Texts lists each text it may be or hold, with * for an unknown part.
	Texts []string `json:"texts"`
	// Templates lists those of the texts that have a part which could be anything, with {?} for each such part.
	Templates []string `json:"templates"`
	// Names lists each name it may be or hold; for a local class, those that it derives from.
	Names []string `json:"names"`
	// Makers lists each name whose call may have made it, or the class that a parameter's annotation names.
	Makers []string `json:"makers"`
	// Sources lists the vocabulary's labels of the data that it derives from, "file" for what was read
	// from one, "outside" for what the program's user typed or sent, and "parameter" for a parameter that any
	// caller may fill, or text that is built from one.
	Sources []string `json:"sources"`
	// Variable is its spelling, such as "path" or "self.path", if it is a variable or an attribute of one.
	Variable string `json:"variable,omitempty"`
}

// Attribute is a read of an attribute, spelt out or through getattr and its kin.
type Attribute struct {
	At   Place  `json:"at"`
	Name string `json:"name"`
}

// Lookup is a read of one entry of a mapping.
type Lookup struct {
	At   Place    `json:"at"`
	Name string   `json:"name"`
	Key  Argument `json:"key"`
}

// Evaluation is code handed over as data.
type Evaluation struct {
	At   Place  `json:"at"`
	Name string `json:"name"`
	// Known is set when the code was analysed; its facts are reported at this place.
	Known bool `json:"known"`
}

// Use is a place and the name that it concerns.
type Use struct {
	At   Place  `json:"at"`
	Name string `json:"name"`
}

// File is an access to a path. One of which nothing is known is "*".
type File struct {
	At Place `json:"at"`
	// Path is normalised, with ~ for the home folder, * for an unknown part, and
	// ** for each entry of a folder in turn.
	Path  string `json:"path"`
	Known bool   `json:"known"`
	// Access is "read", "list", "write", "delete", "connect" or "command".
	Access string `json:"access"`
	// Recursive is set when a deletion takes all that is below the path.
	Recursive bool `json:"recursive"`
	// Filtered is set when a test may pick among the entries that ** stands for.
	Filtered bool `json:"filtered"`
	// Name is the function or method that makes the access.
	Name string `json:"name"`
}

// Connection is a call that reaches a host, or that waits to be reached.
type Connection struct {
	At   Place  `json:"at"`
	Name string `json:"name"`
	// Host is in lower case, without brackets or a final dot, and with * for an unknown part.
	Host  string `json:"host"`
	Known bool   `json:"known"`
	// Port is present when it is given, or follows from the scheme.
	Port int `json:"port,omitempty"`
	// Scheme is that of the URL, if there is one.
	Scheme string `json:"scheme,omitempty"`
}

// Command is a program that is started. In its words, * is an unknown part or a glob, ~ the home folder,
// ${NAME} a variable that the shell text does not set, and $(program) the output of another command.
type Command struct {
	At Place `json:"at"`
	// Name is the function or magic that starts it.
	Name string `json:"name"`
	// Program has no folder, and python and pip have no version.
	Program string   `json:"program"`
	Args    []string `json:"args"`
	// Via lists the programs that start this one, as sudo or sh does. Each is a command too.
	Via []string `json:"via"`
	// Piped lists the programs before it in a pipeline.
	Piped []string `json:"piped"`
	// Stdin is its here-document.
	Stdin string `json:"stdin,omitempty"`
	// Shell is set when a shell reads the words, and so expands variables and globs in them.
	Shell bool `json:"shell"`
}

// Constant is a known value, or a name from another module, that is given to a name.
type Constant struct {
	// At covers the value.
	At Place `json:"at"`
	// Name is "" for a literal that is listed for its label.
	Name string `json:"name"`
	// Form is "variable", "attribute", "keyword", "entry" (of a mapping), "default" (of a
	// parameter or a lookup), "comparison" or, without a name, "text".
	Form string `json:"form"`
	// Owner is the function that takes the keyword, or only the method's name where its owner is not known.
	Owner string   `json:"owner,omitempty"`
	Value Argument `json:"value"`
}

// Cost is a known amount of a resource. Amounts too small to matter under any
// usable limit are left out.
type Cost struct {
	At   Place  `json:"at"`
	Name string `json:"name"`
	// Amount is the total over all passes, capped at 1e300.
	Amount float64 `json:"amount"`
	// Passes is the product of the known trip counts of the loops around it.
	Passes float64 `json:"passes"`
	// Before is what earlier statements have certainly used, for resources that add
	// up; for memory, what other variables still hold.
	Before float64 `json:"before"`
}

// Growth is a variable whose size a loop multiplies on each pass.
type Growth struct {
	At     Place   `json:"at"`
	Name   string  `json:"name"`
	Factor float64 `json:"factor"`
	// Bytes is the least final size, present when the trip count is known.
	Bytes *float64 `json:"bytes,omitempty"`
}

// Pattern is a known regular expression.
type Pattern struct {
	At      Place  `json:"at"`
	Pattern string `json:"pattern"`
}

// Magic is a notebook magic or shell escape.
type Magic struct {
	At       Place  `json:"at"`
	Name     string `json:"name"`
	Argument string `json:"argument"`
	// Cell is set for a %% magic, which takes the rest of its cell.
	Cell bool `json:"cell"`
	// Python is set when the magic holds Python, which was analysed.
	Python bool `json:"python"`
}
