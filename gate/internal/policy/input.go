package policy

import (
	"github.com/gate/gate/analyzer/facts"
)

// Input is what a policy sees of one source: its facts and the setting it is judged in.
type Input struct {
	facts.Facts
	// Path is the source's path as it was given.
	Path string `json:"path"`
	// Limits holds the limits that the code would run under.
	Limits Limits `json:"limits"`
	// Grants lists what is allowed, "dynamic-code", "loopback", "network" or "subprocess", the profile's own included.
	Grants []string `json:"grants"`
	// AllowedHosts lists the hosts that may be reached without the grant "network".
	AllowedHosts []Host `json:"allowed_hosts"`
	// Profile is the name of the profile.
	Profile string `json:"profile"`
	// Workspace is the absolute path of the folder that the code would run in, or "".
	Workspace string `json:"workspace"`
	// ForbiddenImports lists the modules that may not be imported.
	ForbiddenImports []string `json:"forbidden_imports"`
	// AllowedImports, unless empty, lists the only modules that may be imported.
	AllowedImports []string `json:"allowed_imports"`
	// LocalModules is keyed by each module that the source would import from its own folder or
	// the workspace. It is empty where imports are not followed.
	LocalModules map[string][]LocalModule `json:"local_modules"`
	// UnreadableModules is the part of LocalModules that has code but no source: bytecode and native extensions.
	UnreadableModules map[string][]LocalModule `json:"unreadable_modules"`
	// Waivers lists the source's waiver comments, an entry for each rule that one names.
	// It is empty where waivers do not count.
	Waivers []Waiver `json:"waivers"`
}

// Host is one entry of a list of hosts.
type Host struct {
	// Host is an address, or a name in lower-case ASCII. One that starts with "*." stands for every name below the rest.
	Host string `json:"host"`
	// Port is 0 for any port.
	Port int `json:"port"`
}

// Limits bounds a run.
type Limits struct {
	// Memory is in bytes.
	Memory int64 `json:"memory"`
	// Timeout is in seconds of wall time.
	Timeout float64 `json:"timeout"`
	// CPUs is a number of cores, which may be a fraction.
	CPUs float64 `json:"cpus"`
	// CPUTime is in seconds.
	CPUTime float64 `json:"cpu_time"`
	// Processes counts processes and threads.
	Processes int `json:"processes"`
	// OpenFiles counts the descriptors of one process.
	OpenFiles int `json:"open_files"`
	// Disk is the bytes that a run may add to the workspace.
	Disk int64 `json:"disk"`
	// Files is the files and folders that a run may add to the workspace.
	Files int `json:"files"`
	// Tmp is the bytes that /tmp may hold.
	Tmp int64 `json:"tmp"`
	// Output is the bytes of stdout and stderr together.
	Output int64 `json:"output"`
}

// LocalModule is an import that a file beside the source would satisfy.
type LocalModule struct {
	At   facts.Place `json:"at"`
	Path string      `json:"path"`
	// Form is "source", "bytecode", "native" or "namespace" (a folder without __init__.py).
	Form string `json:"form"`
}

// Waiver is a request, in a comment, to ignore one rule in one statement.
type Waiver struct {
	At facts.Place `json:"at"`
	// Rule is the id between the brackets, or "" if there is none.
	Rule string `json:"rule"`
	// Reason is the text after the brackets.
	Reason string `json:"reason"`
	// Known is set when Rule is the id of a rule.
	Known bool `json:"known"`
	// Nearest is the id most like Rule, when Rule is not known.
	Nearest string `json:"nearest"`
	// Fixed is set when nothing can waive the rule.
	Fixed bool `json:"fixed"`
	// Matches counts the rule's findings in the statement.
	Matches int `json:"matches"`
}

func (in *Input) listsImports() bool { return len(in.ForbiddenImports)+len(in.AllowedImports) > 0 }

// MayHave reports whether a read can find anything under p, in an input for which listsImports is false.
func (p *Profile) MayHave(read Read) bool {
	if read.Kind == "profile" {
		return read.covers(p.Name)
	}
	return read.Kind != "forbidden_imports" && read.Kind != "allowed_imports"
}
