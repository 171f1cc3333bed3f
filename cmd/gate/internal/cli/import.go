package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gate/gate/cmd/gate/internal/store"
)

func newImportCommand() *cobra.Command {
	var state stateFlags
	cmd := &cobra.Command{
		Use:   "import --state DIR --database URL [LOG...]",
		Short: "Copy a server's state folder into a database, for replicas",
		Long: `Copy the tokens, switches, CPU quotas, past runs and audit log of a stopped server into a database that
has no tokens yet. Each LOG is a further audit log, such as a rotated one. Either all is copied or nothing.
Workspaces and their histories stay in the folder, which the replicas then share as their --state.`,
		Example: "  gate import --state /var/lib/gate --database postgres://gate@db.internal/gate",
		RunE: func(cmd *cobra.Command, logs []string) (err error) {
			if state.folder == "" || state.url() == "" {
				return errors.New("both --state DIR and --database URL are required (see 'gate import --help')")
			}
			folder, err := store.Open(state.folder)
			if err != nil {
				return err
			}
			database, err := store.Connect(cmd.Context(), state.url())
			if err != nil {
				return err
			}
			defer database.Close()
			copied, err := database.Import(cmd.Context(), folder, logs...)
			if err != nil {
				return fmt.Errorf("nothing was imported: %w", err)
			}
			notify(cmd, "imported %d tokens, %d CPU quotas, %d past runs and checks, and %d lines of audit log",
				copied.Tokens, copied.Usage, copied.Outcomes, copied.AuditLines)
			return nil
		},
	}
	state.add(cmd)
	return cmd
}
