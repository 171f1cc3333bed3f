// Package policy evaluates Rego over the facts of a source. Only it and the packages below it import OPA.
//
// Compiling every rule takes longer than a whole check may, so package compile turns the built-in
// rules into an [Index] ahead of time, which says what facts each rule body needs and reads. An
// [Engine] loads and evaluates only the bodies that a source can make true. Users' policies come
// from package rego, ready to evaluate.
package policy

import (
	"slices"
	"strings"

	"github.com/gate/gate/analyzer/facts"
)

// The levels of a rule. Deny and Warn are also the names of the sets that hold findings.
const (
	Deny = "deny"
	Warn = "warn"
	Off  = "off"
)

// FixesSet is the name of the set that holds edits.
const FixesSet = "fixes"

// Index is the built-in policy in a form that costs nothing to load.
type Index struct {
	Rules      []Rule // ordered by ID
	Profiles   []Profile
	Vocabulary facts.Vocabulary
	Workspace  Workspace
	// Reads is all that the bodies of deny and warn read.
	Reads       Reads
	Bodies      []Body
	Definitions []Definition // ordered by Path
}

// Rule is the METADATA of a rule's package.
type Rule struct {
	ID     string `json:"-"`
	Title  string `json:"-"`
	Reason string `json:"-"`
	Level  string `json:"level"`
	Advice
	Bad  string `json:"bad"`
	Good string `json:"good"`
	// Flags and File are the fixture flags and the file name under which Bad and Good are checked.
	Flags string `json:"flags"`
	File  string `json:"file"`
	// Supersedes lists the rules that have nothing to add where this one fires.
	Supersedes []string `json:"supersedes"`
	Fixed      bool     `json:"fixed"`
	// Conceal keeps the lines of the rule's findings out of every report.
	Conceal bool `json:"conceal"`
	// Vocabulary is what the analysis must follow for this rule, beyond the index's own.
	Vocabulary facts.Vocabulary `json:"vocabulary"`
}

// Advice says what to do about a finding.
type Advice struct {
	// Help is for a person, who can both change the code and pass flags.
	Help string `json:"help"`
	// Where Help offers a flag, these hold its parts: what to change in the code, and either the
	// flag that grants what the code does or that of the limit to raise.
	Remedy string `json:"remedy"`
	Grant  string `json:"grant"`
	Raise  string `json:"raise"`
}

// Profile is an entry of data.gate.profiles.
type Profile struct {
	Name           string   `json:"-"`
	Grants         []string `json:"grants"`
	Silenced       []string `json:"silenced"`
	Lowered        []string `json:"lowered"` // rules that at most warn
	WarningsDeny   bool     `json:"warnings_deny"`
	AllowedImports []string `json:"allowed_imports"`
	// Reads leaves out of the index's own the bodies that need another profile, and those that need
	// a list of forbidden or allowed imports, for which every import is a fact.
	Reads Reads `json:"-"`
}

// Workspace is data.gate.workspace: the files that a run may not read or change. A pattern matches
// the last components of a path, each as path.Match does but ignoring case. One that ends in "/"
// covers all below that folder.
type Workspace struct {
	// Secrets may not be read, unless they also match Public.
	Secrets []string `json:"secrets"`
	Public  []string `json:"public"`
	// SecretContents makes a small file a secret if the text is found in it.
	SecretContents []Content `json:"secret_contents"`
	// Redacted files are read without the first group of each match.
	Redacted []Content `json:"redacted"`
	// Startup files may not be changed, since other tools start commands from them.
	Startup []string `json:"startup"`
}

// Content is a regular expression for the files that match a pattern.
type Content struct {
	Path string `json:"path"`
	Text string `json:"text"`
}

// Body is one way in which a rule adds to its deny, warn or fixes set.
type Body struct {
	Rule string
	Set  string
	// When holds whenever the body has a solution.
	When  Condition
	Reads Reads
	// Uses lists the paths of the definitions that Query reaches.
	Uses []string
	// Query is compiled Rego that binds resultVar to the list of members.
	Query string
}

// Definition is a helper rule or function, as a module of compiled Rego.
type Definition struct {
	Path   string
	Module string
}

// Read is a part of the input: a top-level field, or only some keys of it.
type Read struct {
	Kind string
	Keys []string // sorted; nil stands for the whole field
}

func (r Read) covers(key string) bool {
	if r.Keys == nil {
		return true
	}
	_, found := slices.BinarySearch(r.Keys, key)
	return found
}

// Reads has at most one Read of each kind, ordered by kind.
type Reads []Read

func (r Reads) find(kind string) (int, bool) {
	return slices.BinarySearchFunc(r, kind, func(read Read, kind string) int {
		return strings.Compare(read.Kind, kind)
	})
}

func (r Reads) covers(kind, key string) bool {
	for _, read := range r {
		if read.Kind == kind {
			return read.covers(key)
		}
	}
	return false
}

// With returns the union, and leaves r as it is.
func (r Reads) With(reads ...Read) Reads {
	r = slices.Clone(r)
	for _, read := range reads {
		switch i, found := r.find(read.Kind); {
		case !found:
			r = slices.Insert(r, i, read)
		case read.Keys == nil || r[i].Keys == nil:
			r[i].Keys = nil
		default:
			r[i].Keys = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r[i].Keys, read.Keys))))
		}
	}
	return r
}

// IDs lists the ids of rules.
func IDs(rules []Rule) []string {
	ids := make([]string, len(rules))
	for i, rule := range rules {
		ids[i] = rule.ID
	}
	return ids
}

// Condition is a test of which parts of the input are present. At most one of its fields is
// set, and the zero value always holds.
type Condition struct {
	// Has holds when the field is not empty or, given keys, has one of them or is one of them.
	Has Read
	All []Condition
	Any []Condition
}

// Always reports whether c is the condition that holds for every input.
func (c *Condition) Always() bool {
	return c.Has.Kind == "" && c.All == nil && c.Any == nil
}

// Holds evaluates c, given a test of which parts are present.
func (c *Condition) Holds(has func(Read) bool) bool {
	if c.Has.Kind != "" {
		return has(c.Has)
	}
	for i := range c.Any {
		if c.Any[i].Holds(has) {
			return true
		}
	}
	for i := range c.All {
		if !c.All[i].Holds(has) {
			return false
		}
	}
	return c.Any == nil
}
