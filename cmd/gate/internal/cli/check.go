package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gate/gate/cmd/gate/internal/baseline"
	"github.com/gate/gate/cmd/gate/internal/config"
	"github.com/gate/gate/cmd/gate/internal/report"
	"github.com/gate/gate/gate"
)

// exitFindings says that the findings fail the check.
const exitFindings = 1

// checker holds the flags and the state of one "gate check".
type checker struct {
	cmd    *cobra.Command
	policy *policyFlags

	format, failOn, stdinName      string
	baselinePath, writePath, since string
	noWaivers, forceExclude        bool
	fix, diff, statistics          bool
	selected, ignored, exclude     []string

	site
	// baseline and excluded stand for --baseline and --exclude.
	baseline *baseline.Baseline
	excluded *config.Config
	// policies has one entry for each configuration in use, in the order of first use.
	policies []*checkPolicy
	// tree is the latest judgement of the targets.
	tree *gate.Tree
}

func newCheckCommand() *cobra.Command {
	c := &checker{}
	c.cmd = &cobra.Command{
		Use:   "check [PATH... | -]",
		Short: "Judge files, folders or standard input without running anything",
		Long: `Check judges Python files, notebooks and the Python fences of named Markdown files.
Folders are searched, the current one by default. The local modules that a file
imports are judged too.

Exit code: 0 allow or warn; 1 deny, or warn with --fail-on warn; 2 could not judge.`,
		Example: `  gate check .
  gate check --allow network --format json fetch.py
  gate check --stdin-filename reply.md < reply.txt
  gate check --profile project --write-baseline gate-baseline.json
  gate check --since origin/main --format github
  gate check --select network,process-spawn --exclude tests --statistics
  gate check --diff src | git apply`,
		RunE: func(_ *cobra.Command, args []string) error { return c.run(args) },
	}
	flags := c.cmd.Flags()
	addChoice(c.cmd, &c.format, "format", "print the report as", "text", "concise", "json", "sarif", "github")
	addChoice(c.cmd, &c.failOn, "fail-on", "exit 1 from the level", "deny", "warn")
	flags.StringArrayVar(&c.selected, "select", nil, "apply only these `RULES`")
	flags.StringArrayVar(&c.ignored, "ignore", nil, "leave out these `RULES`")
	flags.StringArrayVar(&c.exclude, "exclude", nil, "also leave out the files that match these `PATTERNS`")
	flags.BoolVar(&c.statistics, "statistics", false, "count the findings of each rule instead of listing them")
	flags.StringVar(&c.stdinName, "stdin-filename", "", "read standard input as if it were the file `NAME`")
	flags.StringVar(&c.baselinePath, "baseline", "", "leave out the findings recorded in `FILE`")
	flags.StringVar(&c.writePath, "write-baseline", "", "record the present findings in `FILE`")
	flags.StringVar(&c.since, "since", "", "leave out the findings that were there where the branch left the git revision `REV`")
	flags.BoolVar(&c.diff, "diff", false, "print the available fixes as a unified diff")
	flags.BoolVar(&c.fix, "fix", false, "write the available fixes, then report what is left")
	flags.BoolVar(&c.noWaivers, "no-waivers", false, `disregard "# gate: ignore" comments`)
	flags.BoolVar(&c.forceExclude, "force-exclude", false, "apply the excludes to named files too")
	c.policy = addPolicyFlags(c.cmd)
	return c.cmd
}

func (c *checker) run(args []string) error {
	if err := recoverFolders(c.cmd, gate.HistoryOptions{}, foldersOf(args)...); err != nil {
		return err
	}
	if err := c.prepare(); err != nil {
		return err
	}
	targets, err := c.findTargets(args)
	if err != nil {
		return err
	}
	check, err := c.judge(targets)
	if err != nil {
		return err
	}
	out := c.cmd.OutOrStdout()
	if c.fix || c.diff {
		if check, err = c.applyFixes(targets, check); err != nil {
			return err
		}
		if c.diff || targets.isStream() {
			out = c.cmd.ErrOrStderr()
		}
	}
	if c.writePath != "" {
		if err := c.writeBaseline(&check); err != nil {
			return err
		}
	}
	if err := c.print(out, check); err != nil {
		return err
	}
	return c.exit(check)
}

// prepare refuses what it can before any work is done.
func (c *checker) prepare() (err error) {
	flags := c.cmd.Flags()
	for _, name := range []string{"stdin-filename", "baseline", "write-baseline", "since"} {
		// An unset shell variable must not quietly turn an option off.
		if flag := flags.Lookup(name); flag.Changed && flag.Value.String() == "" {
			return fmt.Errorf("--%s needs a value", name)
		}
	}
	switch {
	case flags.Changed("select") && len(trimmed(c.selected)) == 0:
		return errors.New("--select needs a rule")
	case c.statistics && (c.diff || c.format == "sarif" || c.format == "github"):
		return errors.New("--statistics is printed as text or JSON, and so takes no other --format and no --diff")
	case c.fix && c.diff:
		return errors.New("--fix writes the changes and --diff only prints them: choose one")
	case c.diff && c.format != "text":
		return errors.New("--diff prints a diff, and so takes no --format")
	case c.writePath != "" && (c.baselinePath != "" || c.since != "" || c.diff):
		return errors.New("--write-baseline records every finding, and so takes no --baseline, --since or --diff")
	}
	if c.workingDir, err = filepath.Abs("."); err != nil {
		return err
	}
	if c.excluded, err = config.Excluding(c.workingDir, c.exclude); err != nil {
		return fmt.Errorf("--exclude: %w", err)
	}
	if c.baselinePath != "" && c.baselinePath != os.DevNull {
		c.baseline, err = baseline.Read(c.baselinePath)
	}
	return err
}

// judge checks the targets and leaves out what is already known.
func (c *checker) judge(t *targets) (check report.Check, err error) {
	progress := report.StartProgress(c.cmd.ErrOrStderr())
	defer progress.Stop()
	progress.Expect(len(t.entries))
	expectSource(t.size)
	options := c.treeOptions(t.entries, !c.noWaivers)
	options.Judged = progress.Advance
	if c.tree, err = gate.CheckTree(c.cmd.Context(), t.entries, options, c.gateFor); err != nil {
		return check, err
	}
	if check, err = c.gather(t, c.tree); err != nil {
		return check, err
	}
	leaveOutKnown(&check, func(path string) *baseline.Baseline {
		policy, _ := c.policyOf(path) // it was found when the file was judged
		return policy.baseline
	})
	if c.since != "" {
		if err := c.compareWithRevision(t, &check, progress); err != nil {
			return check, fmt.Errorf("--since: %w", err)
		}
	}
	return check, nil
}

// leaveOutKnown takes from each file the findings that its baseline has, unless that is nil.
func leaveOutKnown(check *report.Check, baselineOf func(path string) *baseline.Baseline) {
	for i, file := range check.Files {
		if len(file.Findings) == 0 {
			continue
		}
		if known := baselineOf(file.Path); known != nil {
			check.Files[i] = withFindings(file, known.Unknown(file.Path, file.Findings))
			check.Known += len(file.Findings) - len(check.Files[i].Findings)
		}
	}
	check.Result = gate.NewResult(check.Files)
}

func withFindings(file gate.File, findings []gate.Finding) gate.File {
	judged := gate.NewFile(file.Path, findings)
	file.Findings, file.Verdict = judged.Findings, judged.Verdict
	return file
}

func (c *checker) writeBaseline(check *report.Check) error {
	if len(check.Errors) > 0 {
		notify(c.cmd, "%s was not written, since it would be incomplete", c.writePath)
		return nil
	}
	known := baseline.New(filepath.Dir(c.writePath))
	for _, file := range check.Files {
		known.Add(file.Path, file.Findings)
	}
	if err := known.Write(c.writePath); err != nil {
		return err
	}
	leaveOutKnown(check, func(string) *baseline.Baseline { return known })
	notify(c.cmd, "wrote %s; findings recorded: %d", c.writePath, check.Known)
	return nil
}

func (c *checker) print(out io.Writer, check report.Check) error {
	for _, failure := range check.Errors {
		notify(c.cmd, "cannot read %s: %s", report.Safe(failure.Path), failure.Message)
	}
	if len(check.Errors) > 0 {
		// A reader of the JSON may never see the exit code.
		check.Verdict = gate.Deny
	}
	if c.statistics {
		check.Statistics = report.Counts(check.Files)
	}
	switch {
	case c.diff:
		return report.Summary(out, check)
	case c.format == "json":
		return report.JSON(out, check)
	case c.statistics:
		return report.Statistics(out, check)
	case c.format == "github" || c.format == "concise":
		lines := report.GitHub
		if c.format == "concise" {
			lines = report.Concise
		}
		if err := lines(out, check); err != nil {
			return err
		}
		return report.Summary(c.cmd.ErrOrStderr(), check)
	case c.format == "sarif":
		for _, policy := range c.policies {
			check.Rules = append(check.Rules, policy.gate.Rules()...)
		}
		check.ToolVersion = version()
		return report.SARIF(out, check, func(note string) { notify(c.cmd, "%s", note) })
	}
	return report.Text(out, check)
}

func (c *checker) exit(check report.Check) error {
	switch {
	case len(check.Errors) > 0:
		return exitCode(exitFailed)
	case check.Verdict == gate.Allow, check.Verdict == gate.Warn && c.failOn == "deny":
		return nil
	}
	return exitCode(exitFindings)
}

// addChoice declares a flag that takes one of the values, the first by default.
func addChoice(cmd *cobra.Command, target *string, name, usage string, values ...string) {
	*target = values[0]
	cmd.Flags().Var(choice{target, values}, name, usage+" `"+strings.Join(values, "|")+"`")
	completeWith(cmd, name, values...)
}

type choice struct {
	chosen *string
	values []string
}

func (c choice) Set(value string) error {
	if !slices.Contains(c.values, value) {
		return errors.New("choose from " + strings.Join(c.values, ", "))
	}
	*c.chosen = value
	return nil
}

func (c choice) String() string { return *c.chosen }
func (c choice) Type() string   { return "choice" }
