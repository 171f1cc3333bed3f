package cli

import (
	"cmp"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/gate/gate/cmd/gate/internal/store"
)

// databaseVariable keeps a password out of the list of processes.
const databaseVariable = "GATE_DATABASE_URL"

// stateFlags say where a server's state is.
type stateFlags struct{ folder, database string }

func (s *stateFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.folder, "state", "", "the server's state folder `DIR`: workspaces, and without a database also tokens, quotas and the audit log")
	_ = cmd.MarkFlagDirname("state") // fails only for a flag that does not exist
	cmd.Flags().StringVar(&s.database, "database", "", "the PostgreSQL `URL` of the state that replicas share (default $"+databaseVariable+")")
}

func (s *stateFlags) url() string { return cmp.Or(s.database, os.Getenv(databaseVariable)) }

func errNoState(cmd *cobra.Command) error {
	return fmt.Errorf("--state DIR is required (see '%s --help')", cmd.CommandPath())
}

// withUsers calls act with the database if there is one, and else with the folder that open gives.
func (s *stateFlags) withUsers(cmd *cobra.Command, open func(string) (*store.Folder, error), act func(store.Users) error) error {
	if s.url() != "" {
		database, err := store.Connect(cmd.Context(), s.url())
		if err != nil {
			return err
		}
		defer database.Close()
		return act(database)
	}
	if s.folder == "" {
		return errNoState(cmd)
	}
	folder, err := open(s.folder)
	if err == nil {
		err = folder.RefuseIfShared()
	}
	if err != nil {
		return err
	}
	return act(folder)
}
