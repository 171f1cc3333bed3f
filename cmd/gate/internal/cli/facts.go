package cli

import (
	"cmp"
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/gate/gate/cmd/gate/internal/report"
	"github.com/gate/gate/cmd/gate/internal/sourcefile"
	"github.com/gate/gate/gate"
	"github.com/gate/gate/policies"
)

func newFactsCommand() *cobra.Command {
	var schema, noWaivers bool
	var stdinName string
	cmd := &cobra.Command{
		Use:   "facts FILE | -",
		Short: "Print what a policy sees of a file",
		Long: `Facts prints, as JSON, the input that Rego rules get when "gate check" judges the file
with the same flags. The verdict does not affect the exit code.`,
		Example: `  gate facts script.py
  gate facts script.py | jq '.calls | keys'
  gate facts --schema > input.schema.json`,
		Args: cobra.MaximumNArgs(1),
	}
	cmd.Flags().BoolVar(&schema, "schema", false, "print the JSON Schema of the facts instead")
	cmd.Flags().StringVar(&stdinName, "stdin-filename", "", "read standard input as if it were the file `NAME`")
	cmd.Flags().BoolVar(&noWaivers, "no-waivers", false, `disregard "# gate: ignore" comments`)
	policy := addPolicyFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if schema {
			_, err := io.WriteString(cmd.OutOrStdout(), policies.InputSchema)
			return err
		}
		entry, err := factsEntry(cmd, args, stdinName)
		if err != nil {
			return err
		}
		return printFacts(cmd, policy, entry, !noWaivers)
	}
	return cmd
}

// factsEntry reads the source as "gate check" would.
func factsEntry(cmd *cobra.Command, args []string, stdinName string) (entry gate.Entry, err error) {
	switch named := len(args) == 1 && args[0] != stdinPath; {
	case named && stdinName != "":
		return entry, errors.New("--stdin-filename is for standard input, not for a named file")
	case named:
		entry.Path = args[0]
		entry.Code, err = sourcefile.Read(entry.Path)
	case len(args) == 0 && stdinName == "":
		return entry, errors.New("name a file, or - for standard input")
	default:
		entry.Path = cmp.Or(stdinName, stdinPath)
		entry.Code, err = sourcefile.ReadFrom(cmd.InOrStdin(), entry.Path)
	}
	return entry, err
}

func printFacts(cmd *cobra.Command, policy *policyFlags, entry gate.Entry, waivers bool) error {
	workingDir, err := os.Getwd()
	if err != nil {
		return err
	}
	c, entries := &checker{cmd: cmd, policy: policy, site: site{workingDir}, baselinePath: os.DevNull}, []gate.Entry{entry}
	tree, err := gate.CheckTree(cmd.Context(), entries, c.treeOptions(entries, waivers), c.gateFor)
	if err != nil {
		return err
	}
	facts, err := tree.Facts(cmd.Context(), 0, entry.Code)
	if err != nil {
		return err
	}
	return report.IndentedJSON(cmd.OutOrStdout(), facts)
}
