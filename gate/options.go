package gate

import "github.com/gate/gate/runner"

// Limits bounds one run. The rules compare known sizes with the same numbers that the sandbox
// enforces. A zero field stands for its default.
type Limits = runner.Limits

// Options configures a [Gate]. The zero value is the default profile with the default limits.
type Options struct {
	// Profile is "default", "strict" or "project". Empty means "default".
	Profile string
	// Allow lists the grants "network" and "subprocess". They add to the profile's own.
	Allow []string
	// Limits feeds both the rules and the sandbox.
	Limits Limits
	// Policies lists Rego files, or folders of them, to load beside the built-in rules.
	Policies []string
	// Levels sets the level of every finding of a rule, by rule id. It wins over the profile.
	Levels map[string]Level
	// Overrides changes the policy for some paths. Later entries win.
	Overrides []Override
	// ForbiddenImports lists modules that may not be imported, nor their submodules.
	ForbiddenImports []string
	// AllowedImports, unless empty, lists the only modules that may be imported.
	// It replaces the profile's list.
	AllowedImports []string
	// Run configures execution. Check ignores it.
	Run RunOptions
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
	// ".md" and ".markdown" are Markdown, and anything else is Python. The file is never opened.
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
	// or from Workspace, transitively. They follow the code itself in [Result.Files].
	FollowImports bool
	// Workspace is the folder that the code would run in, if known.
	Workspace string
	// Modules, if not nil, shares imported modules between checks, so that each is read and
	// judged once however many scripts import it.
	Modules *ModuleCache
}
