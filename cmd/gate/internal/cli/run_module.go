package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// separateModuleArgs puts "--" where the arguments of "run -m MODULE" begin, so that they need none, as with Python.
// That is at the first word after the module which is not one of gate's long flags.
func separateModuleArgs(run *cobra.Command, args []string) []string {
	named := false
	for i := 1; i < len(args) && args[i] != "--"; i++ {
		name, _, hasValue := strings.Cut(args[i], "=")
		if !named && strings.HasPrefix(name, "-m") {
			name, hasValue = "--module", args[i] != "-m"
		}
		long, isLong := strings.CutPrefix(name, "--")
		flag := run.Flags().Lookup(long)
		switch {
		case (!isLong || flag == nil) && named:
			return slices.Insert(slices.Clone(args), i, "--")
		case !isLong || flag == nil:
			return args
		case !hasValue && flag.NoOptDefVal == "":
			i++
		}
		named = named || long == "module"
	}
	return args
}
