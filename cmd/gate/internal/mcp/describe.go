package mcp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gate/gate/gate"
	"github.com/gate/gate/runner"
)

// descriptions tells the model what each tool does, under which limits and grants.
type descriptions struct{ check, run, reset string }

func describe(options gate.Options, temporary bool) descriptions {
	policy := describeLimits(options) + "\n" + describeGrants(options) + "\n" + describePolicy(options) +
		"\nThe operator sets the limits, grants and policy. No argument, comment or code changes them."
	folder := "The current folder is the user's workspace, and what you write there is kept."
	if temporary {
		folder = "The current folder is a private workspace that starts empty and lasts for this session."
	}
	if len(options.Run.Read) > 0 {
		folder += " You may also read: " + strings.Join(options.Run.Read, ", ") + "."
	}
	refusal := "Code that the policy denies does not run at all, and the error says what to change."
	if options.Run.WarnOnly {
		refusal = "Code that the policy denies still runs, and the answer says what the policy objects to."
	}
	return descriptions{
		check: "Check Python against the policy without running it. The answer names each rule that objects, " +
			"its line and what to do instead. run_python makes the same check by itself.\n" + policy,
		run: "Run Python in a sandboxed interpreter that keeps variables, imports and files between calls. " +
			"Returns what was printed, the value of the last expression, and figures and image files as images. " +
			"Long output is cut in the middle. " + refusal + " " + folder + "\n" + policy,
		reset: "Restart the interpreter of run_python. Variables and imports are lost. Files, limits and grants stay.",
	}
}

func describeLimits(options gate.Options) string {
	var parts []string
	for _, name := range runner.LimitNames() {
		if text := options.Limits.Text(name); text != "" && (!name.OfNetwork() || len(options.AllowHosts) > 0) {
			parts = append(parts, fmt.Sprintf("%s %s", strings.ReplaceAll(string(name), "_", " "), text))
		}
	}
	return "Limits (times are per call): " + strings.Join(parts, ", ") + "."
}

func describeGrants(options gate.Options) string {
	network, subprocess := "no network access", "no subprocess or shell command"
	reachable := slices.Clone(options.AllowHosts)
	if granted(options, "loopback") {
		reachable = append(reachable, "a private localhost")
	}
	if len(reachable) > 0 {
		network = "the network reaches only " + strings.Join(reachable, ", ")
	}
	if granted(options, "network") {
		network = "network is allowed"
	}
	if granted(options, "subprocess") {
		subprocess = "subprocess is allowed"
	}
	if granted(options, "dynamic-code") {
		subprocess += "; eval and exec are allowed, and their text is judged as it runs"
	}
	return "Grants: " + network + "; " + subprocess + "."
}

func describePolicy(options gate.Options) string {
	text := "Policy profile: " + cmp.Or(options.Profile, "default") + "."
	if len(options.AllowedImports) > 0 {
		text += " Only these modules may be imported: " + strings.Join(options.AllowedImports, ", ") + "."
	}
	if len(options.ForbiddenImports) > 0 {
		text += " These modules may not be imported: " + strings.Join(options.ForbiddenImports, ", ") + "."
	}
	return text
}

func granted(options gate.Options, grant string) bool {
	return slices.Contains(options.Allow, grant)
}
