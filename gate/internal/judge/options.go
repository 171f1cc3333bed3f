package judge

import "github.com/gate/gate/runner"

// Options is the policy to judge by. The fields are those of gate.Options, which describes them.
type Options struct {
	Profile          string
	Allow            []string
	AllowHosts       []string
	Limits           runner.Limits
	Policies         []string
	Levels           map[string]Level
	Select, Ignore   []string
	Overrides        []Override
	ForbiddenImports []string
	AllowedImports   []string
}

// Override changes how the files that match Paths are judged. It never widens the sandbox.
type Override struct {
	// Paths holds slash-separated glob patterns, absolute or relative to Root; ** spans folders.
	// A pattern that matches a folder covers all that is in it, and one without a slash
	// matches a name at any depth.
	Paths []string
	// Root is the folder that Paths are relative to. Empty means the current folder.
	Root string
	// Profile, unless empty, replaces the profile.
	Profile string
	// Allow adds grants.
	Allow []string
	// Levels adds to the levels of [Options] and wins over them.
	Levels map[string]Level
}

// Source is one piece of code to judge.
type Source struct {
	// Path names the code in results. Its extension picks the format: ".ipynb" is a notebook,
	// ".md", ".markdown", ".qmd" and ".rmd" are Markdown, and anything else is Python. The file is never opened.
	Path string
	// Code is the content.
	Code []byte
	// Decoded says that Code is already UTF-8 text, as from a JSON string or a command line,
	// so that a coding line in it is only a comment.
	Decoded bool
	// Waivers makes "# gate: ignore[rule-id] reason" comments count.
	// Leave it off for code that will run: its author could waive anything.
	Waivers bool
	// FollowImports also judges the modules that the code would import from the folder of Path
	// or from Workspace, transitively. They follow the code itself among the files.
	FollowImports bool
	// Workspace is the folder that the code would run in, if known.
	Workspace string
}
