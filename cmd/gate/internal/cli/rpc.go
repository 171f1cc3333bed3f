package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/gate/gate/cmd/gate/internal/rpc"
)

func newRPCCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "rpc",
		Short:   "Serve the Python client on standard input and output",
		Example: `  python3 -c 'import gate_client; print(gate_client.Gate().run("6 * 7").value)'`,
		Hidden:  true,
		Args:    cobra.NoArgs,
	}
	// The client's users never see this command, so do not send them to its help.
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return err })
	flags := addRunFlags(cmd)
	flags.addToolBounds(cmd)
	flags.addWorkspace(cmd)
	flags.addWrites(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		options, err := flags.options(cmd)
		if err != nil {
			return err
		}
		ctx, stop := untilClientEnds(cmd)
		defer stop()
		return rpc.Serve(ctx, options, cmd.InOrStdin(), cmd.OutOrStdout())
	}
	return cmd
}

// untilClientEnds lets a server on standard input and output clean up before it stops.
func untilClientEnds(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
}
