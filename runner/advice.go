package runner

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Advice is something that the caller's user should know, as data. The caller words it for a person or a model.
type Advice struct {
	Kind AdviceKind
	// Cause says what happened or what holds, as a clause: "the sandbox has no network".
	Cause string
	// Remedy, if set, is what helps without a change to the sandbox, in the imperative: "use shutil.move".
	Remedy string
	// Flag, if set, is the option that lifts the cause, such as "--writes direct" or "--open-files".
	Flag string
}

// AdviceKind says what an [Advice] is about.
type AdviceKind int

const (
	// Note concerns one run, and deserves to be shown: a change that was not kept, or the cause of a failure
	// that the sandbox brought about.
	Note AdviceKind = iota
	// Caveat qualifies [Enforcement]: it says what this host, these grants or this way of writing leave open.
	Caveat
	// Warning names a limit that the run came within 80% of.
	Warning
)

// Refusal is the error for a sandbox that was not started, where the caller's user can do something about it.
type Refusal struct {
	Advice
	// HostLacks reports that the host lacks a protection. [Doctor] says how to get it.
	HostLacks bool
}

// Error gives the cause alone.
func (r *Refusal) Error() string { return r.Cause }

// listed shows the first few names.
func listed(names []string) string {
	const most = 8
	var shown []string
	for _, name := range slices.Sorted(slices.Values(names))[:min(len(names), most)] {
		shown = append(shown, strconv.Quote(name))
	}
	if len(names) > most {
		shown = append(shown, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(shown, ", ")
}
