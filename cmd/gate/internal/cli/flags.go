package cli

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/gate/gate/cmd/gate/internal/config"
	"github.com/gate/gate/gate"
	"github.com/gate/gate/runner"
)

// policyFlags holds the policy and limit flags that all judging commands share.
type policyFlags struct {
	configPath       string
	profile          string
	allow            []string
	allowHosts       []string
	policies         []string
	forbiddenImports []string
	allowedImports   []string
	limits           map[runner.Limit]*limitValue

	workingDir func() (string, error)
	finder     config.Finder
	named      *config.Config
	none       config.Config // stands in where there is no file
	protected  []string
}

func addPolicyFlags(cmd *cobra.Command) *policyFlags {
	p := &policyFlags{limits: map[runner.Limit]*limitValue{}, workingDir: sync.OnceValues(os.Getwd)}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&p.allowHosts, "allow-host", nil, "let the code reach `HOST[:PORT]`, such as api.example.org:443 or *.example.org (repeatable)")
	flags.StringArrayVar(&p.allow, "allow", nil, "give these `GRANTS`: subprocess, dynamic-code (judged as it runs), loopback (a private one) or, if neither that nor --allow-host will do, the whole network")
	flags.StringVar(&p.profile, "profile", "", "use the profile `default|strict|project`")
	flags.StringArrayVar(&p.policies, "policy", nil, "also load the Rego file or folder at `PATH` (repeatable)")
	flags.StringArrayVar(&p.forbiddenImports, "forbid-import", nil, "deny importing these `MODULES`")
	flags.StringArrayVar(&p.allowedImports, "allow-import", nil, "deny importing any but these `MODULES`")
	flags.StringVar(&p.configPath, "config", "", "read the configuration from `FILE` (default $GATE_CONFIG)")
	for _, name := range runner.LimitNames() {
		p.limits[name] = &limitValue{name: name}
		flags.Var(p.limits[name], strings.TrimPrefix(name.Flag(), "--"), limitUsage(name))
	}
	completeWith(cmd, "allow", "dynamic-code", "loopback", "network", "subprocess", "network,subprocess")
	completeWith(cmd, "profile", "default", "strict", "project")
	return p
}

// completeWith tells shells which values a flag takes.
func completeWith(cmd *cobra.Command, flag string, values ...string) {
	err := cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
	if err != nil {
		panic(err) // only for a flag that was never declared
	}
}

// forChecking returns the options of a command that executes nothing. Unless a
// configuration is named, it obeys the one found upward from the folder start
// or from the current one.
func (p *policyFlags) forChecking(cmd *cobra.Command, start string) (gate.Options, error) {
	dir, err := filepath.Abs(start)
	if err != nil {
		return gate.Options{}, err
	}
	file, err := p.configFor(cmd, dir)
	if err != nil {
		return gate.Options{}, err
	}
	return p.merge(cmd, file)
}

// forExecuting returns the options of a command that executes code. It obeys only
// a named configuration, because checked code may have written any other.
func (p *policyFlags) forExecuting(cmd *cobra.Command) (gate.Options, error) {
	file, err := p.namedConfig(cmd)
	if err != nil {
		return gate.Options{}, err
	}
	if file == nil {
		file = &p.none
		if path := passedOver(cmd); path != "" {
			notify(cmd, "ignoring %q, since checked code may have written it; name it with --config to obey it", path)
		}
	}
	return p.merge(cmd, file)
}

// protectedPaths lists the configuration and policies behind the options last
// returned, as absolute paths, for the sandbox to keep a run from changing.
func (p *policyFlags) protectedPaths() []string {
	return p.protected
}

// passedOver returns a configuration that the user may expect to be obeyed, or "".
func passedOver(cmd *cobra.Command) string {
	starts := []string{".", filepath.Dir(cmd.Flags().Arg(0))}
	if cmd.ArgsLenAtDash() == 0 {
		starts = starts[:1]
	}
	if workspace := cmd.Flags().Lookup("workspace"); workspace != nil {
		starts = append(starts, workspace.Value.String())
	}
	for i, start := range starts {
		dir, err := filepath.Abs(start)
		if err != nil || i > 0 && filepath.Clean(start) == "." {
			continue
		}
		if path := config.Nearest(dir); path != "" {
			return path
		}
	}
	return ""
}

// namedConfig returns what --config or GATE_CONFIG names, or nil.
func (p *policyFlags) namedConfig(cmd *cobra.Command) (*config.Config, error) {
	if p.configPath == "" && cmd.Flags().Changed("config") {
		return nil, errors.New("--config needs a file name")
	}
	var err error
	if path := cmp.Or(p.configPath, os.Getenv("GATE_CONFIG")); path != "" && p.named == nil {
		p.named, err = config.Load(path)
	}
	return p.named, err
}

// configFor returns the configuration for checking the files in the absolute folder dir:
// the named one, else the nearest above dir, else the nearest above the current folder.
func (p *policyFlags) configFor(cmd *cobra.Command, dir string) (*config.Config, error) {
	if file, err := p.namedConfig(cmd); file != nil || err != nil {
		return file, err
	}
	if file, err := p.finder.Find(dir); file != nil || err != nil {
		return file, err
	}
	current, err := p.workingDir()
	if err != nil {
		return nil, err
	}
	if file, err := p.finder.Find(current); file != nil || err != nil {
		return file, err
	}
	return &p.none, nil
}

// merge lays the flags over a configuration. A flag replaces its key, in overrides
// too, except where that would drop a restriction that the user did not mention.
func (p *policyFlags) merge(cmd *cobra.Command, file *config.Config) (gate.Options, error) {
	options := file.Options
	options.Overrides = slices.Clone(options.Overrides)
	if p.profile != "" {
		options.Profile = p.profile
		for i := range options.Overrides {
			options.Overrides[i].Profile = ""
		}
	}
	if cmd.Flags().Changed("allow") {
		options.Allow = trimmed(p.allow)
		for i := range options.Overrides {
			options.Overrides[i].Allow = nil
		}
	}
	if cmd.Flags().Changed("allow-host") {
		options.AllowHosts = trimmed(p.allowHosts)
	}
	if cmd.Flags().Changed("allow-import") {
		options.AllowedImports = trimmed(p.allowedImports)
	}
	options.ForbiddenImports = slices.Concat(options.ForbiddenImports, trimmed(p.forbiddenImports))
	for name, value := range p.limits {
		if value.text == "" {
			continue
		}
		if err := options.Limits.Set(name, value.text); err != nil {
			return gate.Options{}, err
		}
	}

	p.protected = slices.Clone(options.Policies)
	for _, path := range p.policies {
		if path == "" {
			return gate.Options{}, errors.New("--policy needs a path")
		}
		absolute, err := filepath.Abs(path)
		if err != nil {
			return gate.Options{}, err
		}
		if !slices.Contains(p.protected, absolute) {
			p.protected = append(p.protected, absolute)
			options.Policies = append(slices.Clip(options.Policies), path)
		}
	}
	if file.Path != "" {
		p.protected = append(p.protected, file.Path)
	}
	return options, nil
}

// trimmed returns the bare words of a repeatable flag, each typed as "a,b" or "a, b".
func trimmed(items []string) []string {
	return strings.Fields(strings.ReplaceAll(strings.Join(items, " "), ",", " "))
}

// limitValue is the flag of one limit. It keeps the text, to lay it over a configuration later.
type limitValue struct {
	name runner.Limit
	text string
}

func (v *limitValue) Set(text string) error {
	v.text = text
	return new(runner.Limits).Set(v.name, text)
}

func (v *limitValue) String() string {
	if v.text != "" || v.name == runner.LimitCPUTime {
		return v.text
	}
	return strings.ReplaceAll(runner.Limits{}.WithDefaults().Text(v.name), " ", "")
}

func (v *limitValue) Type() string { return "limit" }

func limitUsage(name runner.Limit) string {
	switch name {
	case runner.LimitMemory:
		return "limit memory to `SIZE`"
	case runner.LimitTimeout:
		return "limit wall time to `DURATION`"
	case runner.LimitCPUs:
		return "limit the CPU share to `N` cores; 0.5 is half of one"
	case runner.LimitCPUTime:
		return "limit CPU time to `DURATION` (default timeout × cpus)"
	case runner.LimitProcesses:
		return "limit processes and threads to `N`"
	case runner.LimitOpenFiles:
		return "limit each process to `N` open files"
	case runner.LimitDisk:
		return "limit what a run adds to the workspace to `SIZE`"
	case runner.LimitFiles:
		return "limit what a run adds to the workspace to `N` files"
	case runner.LimitTmp:
		return "limit /tmp to `SIZE`"
	case runner.LimitIORate:
		return "slow reading from disks, and writing to them, to `SIZE` a second each (needs a cgroup)"
	case runner.LimitNetworkBytes:
		return "limit the traffic to and from named hosts to `SIZE`"
	case runner.LimitNetworkRate:
		return "slow the traffic to and from named hosts to `SIZE` a second"
	case runner.LimitNetworkConnections:
		return "limit the connections to named hosts to `N` at once"
	default:
		return "limit stdout and stderr together to `SIZE`"
	}
}
