package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gate/gate/cmd/gate/internal/baseline"
	"github.com/gate/gate/cmd/gate/internal/config"
	"github.com/gate/gate/cmd/gate/internal/hook"
	"github.com/gate/gate/cmd/gate/internal/report"
	"github.com/gate/gate/gate"
)

const (
	// exitBlocked is the one code that makes an agent drop the call. It is that of gate's own failures too.
	exitBlocked = exitFailed
	// maxReasons keeps the answer short enough for a model's context.
	maxReasons = 8
)

// hookJudge holds the flags and the state of one "gate hook".
type hookJudge struct {
	cmd    *cobra.Command
	policy *policyFlags
	failOn string

	site
	config   *config.Config
	gate     *gate.Gate
	baseline *baseline.Baseline
}

func newHookCommand() *cobra.Command {
	h := &hookJudge{}
	h.cmd = &cobra.Command{
		Use:   "hook",
		Short: "Judge the Python in a coding agent's tool call, as a PreToolUse hook",
		Long: `Hook reads one PreToolUse event as JSON on standard input. It judges the Python that the
call would run or write, and otherwise stays silent. It never grants a permission.

No sandbox follows, so the profile is project unless you choose another. Only a named
configuration is obeyed, and no waiver, since the agent may have written either.

Exit code: 0 no objection; 2 blocked, with the reason on standard error.`,
		Example: `  gate hook < event.json
  gate hook --config ~/.config/gate.toml --fail-on warn < event.json`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return h.run() },
	}
	addChoice(h.cmd, &h.failOn, "fail-on", "block from the level", "deny", "warn")
	h.policy = addPolicyFlags(h.cmd)
	return h.cmd
}

func (h *hookJudge) run() error {
	event, err := hook.Read(h.cmd.InOrStdin())
	if err != nil {
		return err
	}
	pieces, err := event.Pieces()
	if err != nil || len(pieces) == 0 {
		return err
	}
	if err := h.prepare(event.Folder); err != nil {
		return err
	}
	var objections []gate.File
	for _, piece := range pieces {
		files, err := h.objections(piece)
		if err != nil {
			return err
		}
		objections = append(objections, files...)
	}
	return h.answer(objections)
}

// prepare loads the policy from the hook's own folder, and then moves to the agent's.
func (h *hookJudge) prepare(folder string) error {
	named, err := h.policy.namedConfig(h.cmd)
	if err != nil {
		return err
	}
	h.config = cmp.Or(named, &config.Config{})
	options, err := h.policy.merge(h.cmd, h.config)
	if err != nil {
		return err
	}
	options.Profile = cmp.Or(options.Profile, "project")
	if h.gate, err = gate.New(options); err != nil {
		return err
	}
	if h.baseline = baseline.New("."); h.config.Baseline != "" {
		if h.baseline, err = baseline.Read(h.config.Baseline); err != nil {
			return err
		}
	}
	if err := os.Chdir(cmp.Or(folder, ".")); err != nil {
		return err
	}
	h.workingDir, err = os.Getwd()
	return err
}

// judge gives the code's own outcome, and then those of the modules that it imports.
func (h *hookJudge) judge(piece hook.Piece, code []byte) ([]gate.Outcome, error) {
	entries := []gate.Entry{{Path: h.relative(piece.Path), Code: code}}
	options := h.treeOptions(entries, false)
	options.Imports = cmp.Or(piece.Imports, options.Imports)
	tree, err := gate.CheckTree(h.cmd.Context(), entries, options, func(string) (*gate.Gate, error) { return h.gate, nil })
	if err != nil {
		return nil, err
	}
	return slices.Concat(tree.Outcomes()), nil
}

func isUnjudged(file gate.File) bool {
	return slices.ContainsFunc(file.Findings, func(f gate.Finding) bool { return f.Fixed })
}

// objections returns the files of a piece with the findings that are held against it.
func (h *hookJudge) objections(piece hook.Piece) (files []gate.File, err error) {
	outcomes, err := h.judge(piece, piece.Code)
	if err == nil && piece.Expanded != nil && isUnjudged(outcomes[0].File) {
		outcomes, err = h.judge(piece, piece.Expanded)
	}
	if err != nil {
		return nil, err
	}
	switch piece.Use {
	case hook.RunModule:
		outcomes = outcomes[1:]
	case hook.Write:
		outcomes = outcomes[:1]
	case hook.Edit:
		outcomes = outcomes[:1]
		if outcomes[0].Findings, err = h.addedBy(piece, outcomes[0].File); err != nil {
			return nil, err
		}
	}
	for i, outcome := range outcomes {
		if outcome.Err != nil {
			return nil, outcome.Err
		}
		// As for a check, a script that is named is judged even if it is excluded.
		if isNamed := i == 0 && piece.Use == hook.Run; isNamed || !h.config.ExcludesAnyOf(h.absolute(outcome.Path)) {
			files = append(files, gate.NewFile(outcome.Path, h.baseline.Unknown(outcome.Path, outcome.Findings)))
		}
	}
	return files, nil
}

// addedBy leaves out the findings that a file had before an edit, so that it can be mended step by step.
func (h *hookJudge) addedBy(edit hook.Piece, after gate.File) ([]gate.Finding, error) {
	before, err := h.judge(edit, edit.Before)
	if err != nil {
		return nil, err
	}
	known := baseline.New(".")
	known.Add(after.Path, before[0].Findings)
	return slices.DeleteFunc(known.Unknown(after.Path, after.Findings), func(f gate.Finding) bool { return f.Fixed && isUnjudged(before[0].File) }), nil
}

func (h *hookJudge) answer(files []gate.File) error {
	var reasons []gate.File
	seen := map[string]bool{}
	for _, file := range files {
		for _, f := range file.Findings {
			key := fmt.Sprint(report.Place(file.Path, f.Cell, f.Line, f.Column), f.Rule, f.Message)
			if (f.Level == gate.LevelDeny || h.failOn == "warn") && !seen[key] {
				// The rest of the help offers a flag, which the agent cannot pass.
				seen[key], f.Help = true, f.Remedy
				reasons = append(reasons, gate.NewFile(file.Path, []gate.Finding{f}))
			}
		}
	}
	if len(reasons) == 0 {
		return nil
	}
	var text strings.Builder
	if err := report.Findings(&text, gate.NewResult(reasons[:min(len(reasons), maxReasons)])); err != nil {
		return err
	}
	if len(reasons) > maxReasons {
		fmt.Fprintf(&text, "There are %d more.\n", len(reasons)-maxReasons)
	}
	fmt.Fprintf(h.cmd.ErrOrStderr(), "gate blocked this call, because of its Python:\n\n%sChange the code, or ask the user. A waiver comment does not count here.\n", &text)
	return exitCode(exitBlocked)
}
