package cli

import (
	"encoding/json"
	"fmt"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/gate/gate/cmd/gate/internal/report"
	"github.com/gate/gate/cmd/gate/internal/store"
)

func newTokenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "token",
		Short: "Add, list and revoke the users of gate serve",
		Long:  "Each user of a server has one bearer token. Changes apply at once, also to a running server.",
		Example: `  gate token add ada --state /var/lib/gate
  gate token list --state /var/lib/gate
  gate token revoke ada --state /var/lib/gate`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newTokenAddCommand(), newTokenListCommand(), newTokenRevokeCommand())
	return cmd
}

func newTokenAddCommand() *cobra.Command {
	var state stateFlags
	var admin, metrics bool
	cmd := &cobra.Command{
		Use:   "add NAME",
		Short: "Make a user's token and print it, once",
		Long:  "The token is printed alone on standard output. Only its hash is stored, so it cannot be shown again.",
		Example: `  TOKEN=$(gate token add ada --state /var/lib/gate)
  gate token add ops --admin --state /var/lib/gate`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			role := store.RoleUser
			if admin {
				role = store.RoleAdmin
			} else if metrics {
				role = store.RoleMetrics
			}
			return state.withUsers(cmd, store.Create, func(users store.Users) error {
				secret, err := users.AddToken(args[0], role)
				if err == nil {
					_, err = fmt.Fprintln(cmd.OutOrStdout(), secret)
				}
				return err
			})
		},
	}
	state.add(cmd)
	cmd.Flags().BoolVar(&admin, "admin", false, "let the user see and kill everyone's runs, and use the dashboard")
	cmd.Flags().BoolVar(&metrics, "metrics", false, "make a token that can only read /metrics")
	cmd.MarkFlagsMutuallyExclusive("admin", "metrics")
	return cmd
}

type listedToken struct {
	Name    string     `json:"name"`
	Role    store.Role `json:"role"`
	Created time.Time  `json:"created"`
}

func newTokenListCommand() *cobra.Command {
	var state stateFlags
	var format string
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the users who have a token",
		Example: "  gate token list --state /var/lib/gate",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var tokens []store.Token
			err := state.withUsers(cmd, store.Open, func(users store.Users) (err error) {
				tokens, err = users.Tokens()
				return err
			})
			if err != nil {
				return err
			}
			if format == "json" {
				listed := []listedToken{}
				for _, token := range tokens {
					listed = append(listed, listedToken{token.Name, token.Role, token.Created})
				}
				return json.NewEncoder(cmd.OutOrStdout()).Encode(map[string]any{"version": 1, "tokens": listed})
			}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "NAME\tROLE\tCREATED")
			for _, token := range tokens {
				fmt.Fprintf(table, "%s\t%s\t%s\n", report.Safe(token.Name), report.Safe(string(token.Role)), token.Created.Format(time.RFC3339))
			}
			return table.Flush()
		},
	}
	state.add(cmd)
	addChoice(cmd, &format, "format", "print as", "text", "json")
	return cmd
}

func newTokenRevokeCommand() *cobra.Command {
	var state stateFlags
	cmd := &cobra.Command{
		Use:     "revoke NAME",
		Short:   "Revoke a user's token and end their runs",
		Long:    "The next request with the token is refused, and its runs and REPLs end. The workspace is kept.",
		Example: "  gate token revoke ada --state /var/lib/gate",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return state.withUsers(cmd, store.Open, func(users store.Users) error { return users.RevokeToken(args[0]) })
		},
	}
	state.add(cmd)
	return cmd
}
