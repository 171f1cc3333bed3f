package gate

import "github.com/gate/gate/runner"

// Limits bounds one run. The rules compare known sizes with the same numbers that the sandbox
// enforces. A zero field stands for its default.
type Limits = runner.Limits

// Options configures a [Gate]. The zero value is the default profile with the default limits.
type Options struct {
	// Profile is "default", "strict" or "project". Empty means "default".
	Profile string
	// Allow lists the grants "dynamic-code", "loopback", "network" and "subprocess". They add to the profile's own.
	Allow []string
	// AllowHosts lists the hosts that code may reach without the grant "network", each as HOST or HOST:PORT.
	// HOST is a name, "*." before a name, or an address.
	AllowHosts []string
	// Limits feeds both the rules and the sandbox.
	Limits Limits
	// Policies lists Rego files, data files, folders of them and OPA bundles to load beside the built-in rules.
	Policies []string
	// Levels sets the level of every finding of a rule, by rule id. It wins over the profile.
	Levels map[string]Level
	// Select, unless empty, lists the only rules to apply, even ones that the profile silences.
	// Ignore lists rules to leave out. Neither affects a rule that nothing can lower.
	Select, Ignore []string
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
