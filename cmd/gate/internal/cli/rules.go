package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/gate/gate/cmd/gate/internal/report"
	"github.com/gate/gate/cmd/gate/internal/since"
	"github.com/gate/gate/cmd/gate/internal/sourcefile"
	"github.com/gate/gate/gate"
)

func newRulesCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "rules [ID]",
		Short: "List the rules, explain one, test your own, or export the library",
		Long: `Rules lists the built-in rules and those of your policies, each at its level under the
profile and configuration in force. Given an id, it explains that rule.`,
		Example: `  gate rules
  gate rules large-allocation
  gate rules --profile strict --format json
  gate rules test policy/`,
		Args: cobra.MaximumNArgs(1),
	}
	addChoice(cmd, &format, "format", "print as", "text", "json")
	policy := addPolicyFlags(cmd)
	load := func() (*gate.Gate, error) {
		options, err := policy.forChecking(cmd, ".")
		if err != nil {
			return nil, err
		}
		return gate.New(options)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		g, err := load()
		if err != nil {
			return err
		}
		return printRules(cmd, g, args, format)
	}
	cmd.ValidArgsFunction = func(_ *cobra.Command, args []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
		if g, err := load(); err == nil && len(args) == 0 {
			for _, rule := range g.Rules() {
				ids = append(ids, cobra.CompletionWithDesc(rule.ID, report.Safe(rule.Title)))
			}
		}
		return ids, cobra.ShellCompDirectiveNoFileComp
	}
	cmd.AddCommand(newRulesTestCommand(), newRulesExportCommand())
	return cmd
}

func printRules(cmd *cobra.Command, g *gate.Gate, ids []string, format string) error {
	if len(ids) == 0 && format == "json" {
		return report.IndentedJSON(cmd.OutOrStdout(), map[string]any{"version": gate.ResultVersion, "rules": g.Rules()})
	}
	if len(ids) == 0 {
		table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		for _, rule := range g.Rules() {
			fmt.Fprintf(table, "%s\t%s\t%s\n", rule.ID, rule.Level, report.Safe(rule.Title))
		}
		return table.Flush()
	}
	rule, err := g.Rule(ids[0])
	if i := slices.IndexFunc(since.Rules(), func(r gate.Rule) bool { return r.ID == ids[0] }); i >= 0 {
		rule = since.Rules()[i]
	} else if err != nil {
		return err
	}
	if format == "json" {
		return report.IndentedJSON(cmd.OutOrStdout(), rule)
	}
	_, err = io.WriteString(cmd.OutOrStdout(), report.SafeLines(explanation(rule)))
	return err
}

func explanation(rule gate.Rule) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s (%s): %s\n", rule.ID, rule.Level, rule.Title)
	if rule.Fixed {
		rule.Reason += "\nNo flag, waiver or baseline lowers this rule."
	}
	for _, part := range [][2]string{{"Why", rule.Reason}, {"Help", rule.Help}, {"Bad", rule.Bad}, {"Good", rule.Good}} {
		if body := strings.TrimSpace(part[1]); body != "" {
			fmt.Fprintf(&text, "\n%s:\n    %s\n", part[0], strings.ReplaceAll(body, "\n", "\n    "))
		}
	}
	return text.String()
}

func newRulesTestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "test DIR",
		Short: `Check that fixtures get the findings that their "# want" comments name`,
		Long: `Test checks every .py, .ipynb and .md file below DIR. A line that should have a finding
carries a comment such as "# want deny my-rule". A missing finding fails, and so does one
that no comment asks for. Unless a policy is named, the Rego and data below DIR are loaded.

Exit code: 0 all as wanted; 1 a difference; 2 could not test.`,
		Example: `  gate rules test policy/
  gate rules test --policy policy/ fixtures/`,
		Args: cobra.ExactArgs(1),
	}
	policy := addPolicyFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		fixtures, hasRego, err := findFixtures(args[0])
		if err != nil {
			return err
		}
		start := args[0]
		if info, err := os.Stat(start); err == nil && !info.IsDir() {
			start = filepath.Dir(start)
		}
		options, err := policy.forChecking(cmd, start)
		if err != nil {
			return err
		}
		if hasRego && !cmd.Flags().Changed("policy") {
			options.Policies = slices.Concat(options.Policies, args)
		}
		g, err := gate.New(options)
		if err != nil {
			return err
		}
		return testFixtures(cmd, g, fixtures)
	}
	return cmd
}

// findFixtures obeys no ignore file, since fixtures are often excluded from checks.
func findFixtures(dir string) (fixtures []string, hasRego bool, err error) {
	// With a separator at its end, a link to a folder is followed.
	if info, err := os.Stat(dir); err == nil && info.IsDir() {
		dir = filepath.Clean(dir) + string(filepath.Separator)
	}
	err = filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err != nil {
			return err
		}
		hidden := path != dir && strings.HasPrefix(entry.Name(), ".")
		if hidden && entry.IsDir() {
			return filepath.SkipDir
		}
		info, err := os.Stat(path)
		switch extension := strings.ToLower(filepath.Ext(path)); {
		case hidden || err == nil && !info.Mode().IsRegular():
		case extension == ".rego" && !strings.HasSuffix(path, "_test.rego"):
			hasRego = true
		case extension == ".py" || extension == ".ipynb" || extension == ".md" && entry.Name() != "README.md":
			fixtures = append(fixtures, path)
		}
		return nil
	})
	if err == nil && len(fixtures) == 0 {
		err = fmt.Errorf("%s holds no fixture: no .py, .ipynb or .md file", dir)
	}
	return fixtures, hasRego, err
}

func testFixtures(cmd *cobra.Command, g *gate.Gate, fixtures []string) error {
	failed := 0
	for _, path := range fixtures {
		code, err := sourcefile.Read(path)
		if err != nil {
			return err
		}
		faults, err := g.TestFixture(cmd.Context(), path, code)
		if err != nil {
			return err
		}
		for _, fault := range faults {
			fmt.Fprintln(cmd.OutOrStdout(), report.Safe(fault))
		}
		failed += min(len(faults), 1)
	}
	fmt.Fprintf(cmd.OutOrStdout(), "fixtures: %d passed, %d failed\n", len(fixtures)-failed, failed)
	if failed > 0 {
		return exitCode(exitFindings)
	}
	return nil
}
