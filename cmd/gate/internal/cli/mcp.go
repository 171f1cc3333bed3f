package cli

import (
	"github.com/spf13/cobra"

	"github.com/gate/gate/cmd/gate/internal/mcp"
)

func newMCPCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Offer gate to a model as MCP tools on standard input and output",
		Long: `Serve the Model Context Protocol with three tools: check_python, run_python and reset_python.

run_python keeps one sandboxed interpreter between calls. The flags set its limits and grants, which
the tools' descriptions state and the model cannot change. Without --workspace, code runs in a
private temporary folder that is removed at the end.`,
		Example: `  gate mcp
  gate mcp --workspace ./data --timeout 2m --audit audit.jsonl`,
		Args: cobra.NoArgs,
	}
	flags := addRunFlags(cmd)
	flags.addWorkspace(cmd)
	flags.withoutPool(cmd)
	cmd.Flag("workspace").Usage = "`folder` that code runs in and may change (default: a private temporary one)"
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		options, err := flags.options(cmd)
		if err != nil {
			return err
		}
		ctx, stop := untilClientEnds(cmd)
		defer stop()
		return mcp.Serve(ctx, options, version(), cmd.InOrStdin(), cmd.OutOrStdout())
	}
	return cmd
}
