package service

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/gate/gate/cmd/gate/internal/store"
	"github.com/gate/gate/gate"
	"github.com/gate/gate/runner"
)

// probeCode lists the paths that a sandbox can open. Interpreters and system
// folders are readable too, so only trying tells whether the state is private.
const probeCode = `import os
def opens(path):
    try:
        os.close(os.open(path, os.O_RDONLY))
    except OSError:
        return False
    return True
[path for path in private if opens(path)]
`

// probeIsolation runs a sandbox as users will get it, and fails unless it keeps them apart.
func probeIsolation(ctx context.Context, options gate.Options, dir *store.Folder) (gate.Enforcement, error) {
	if err := checkReadPaths(options.Run.Read, dir); err != nil {
		return nil, err
	}
	run, err := runProbe(ctx, options, dir)
	if err != nil {
		return nil, fmt.Errorf("cannot start a sandbox: %w", err)
	}
	var readable []string
	if err := json.Unmarshal(run.Value, &readable); err != nil || readable == nil {
		return nil, fmt.Errorf("a trial run ended with status %s and exit code %d: %s", run.Status, run.ExitCode, run.Stderr)
	}
	for _, protection := range []string{"filesystem", "process_isolation", "environment", "syscalls", "cleanup"} {
		if strength := run.Enforcement[protection]; strength != runner.Hard && strength != runner.Polled {
			return nil, fmt.Errorf("this host cannot keep users apart: the %q protection is absent; `gate doctor` says how to get it", protection)
		}
	}
	if len(readable) > 0 {
		return nil, fmt.Errorf("users' code could read %s; move it away from the interpreter, the system's folders and --read paths", readable[0])
	}
	return run.Enforcement, nil
}

func runProbe(ctx context.Context, options gate.Options, dir *store.Folder) (*gate.Run, error) {
	private, err := json.Marshal([]string{dir.MarkerPath(), options.Run.Audit})
	if err != nil {
		return nil, err
	}
	// The operator's policy might deny the probe, which also has no place in the audit log.
	trial := gate.Options{Allow: options.Allow, AllowHosts: options.AllowHosts, Run: options.Run}
	trial.Run.Audit, trial.Run.AuditCode, trial.Run.Prelude, trial.Run.Preload = "", false, "", nil
	trial.Run.WarnOnly, trial.Run.OnAudit = true, nil
	// The runner's own refusal would suggest --allow-unconfined, which a server does not obey.
	trial.Run.AllowUnconfinedFiles = !trial.Run.RequireIsolation
	g, err := gate.New(trial)
	if err != nil {
		return nil, err
	}
	defer g.Close()
	result, err := g.Run(ctx, gate.Request{Code: probeCode, Inputs: map[string]json.RawMessage{"private": private}})
	if err != nil {
		return nil, err
	}
	if result.Run == nil {
		return nil, errors.New(result.Feedback)
	}
	return result.Run, nil
}

func checkReadPaths(paths []string, dir *store.Folder) error {
	for _, path := range paths {
		resolved, err := filepath.Abs(path)
		if err == nil {
			resolved, err = filepath.EvalSymlinks(resolved)
		}
		if err != nil {
			return fmt.Errorf("--read: %w", err)
		}
		if runner.Within(resolved, dir.Path()) || runner.Within(dir.Path(), resolved) {
			return fmt.Errorf("--read %s overlaps the state folder, so users could read each other's files", path)
		}
	}
	return nil
}
