package cli

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/gate/gate/cmd/gate/internal/batch"
	"github.com/gate/gate/cmd/gate/internal/report"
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
		source, err := factsSource(cmd, args, stdinName)
		if err != nil {
			return err
		}
		source.Waivers = !noWaivers
		options, err := policy.forChecking(cmd, filepath.Dir(source.Path))
		if err != nil {
			return err
		}
		return printFacts(cmd, options, source)
	}
	return cmd
}

// factsSource reads the source as "gate check" would.
func factsSource(cmd *cobra.Command, args []string, stdinName string) (gate.Source, error) {
	workingDir, err := os.Getwd()
	if err != nil {
		return gate.Source{}, err
	}
	source := gate.Source{Workspace: checkWorkspace(workingDir)}
	switch named := len(args) == 1 && args[0] != stdinPath; {
	case named && stdinName != "":
		return source, errors.New("--stdin-filename is for standard input, not for a named file")
	case named:
		source.Path, source.FollowImports = args[0], true
		return batch.Target{Source: source}.Load()
	case len(args) == 0 && stdinName == "":
		return source, errors.New("name a file, or - for standard input")
	}
	source.Path = cmp.Or(stdinName, stdinPath)
	source.Code, err = batch.ReadCode(cmd.InOrStdin(), source.Path)
	return source, err
}

func printFacts(cmd *cobra.Command, options gate.Options, source gate.Source) error {
	g, err := gate.New(options)
	if err != nil {
		return err
	}
	facts, err := g.Facts(cmd.Context(), source)
	if err != nil {
		return err
	}
	return report.IndentedJSON(cmd.OutOrStdout(), facts)
}

// checkWorkspace is where "gate run" would run a file: the current folder, unless run refuses that.
func checkWorkspace(workingDir string) string {
	if home, _ := os.UserHomeDir(); workingDir == home || workingDir == filepath.Dir(workingDir) {
		return ""
	}
	return workingDir
}
