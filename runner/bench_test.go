//go:build linux && (amd64 || arm64)

package runner_test

import (
	"os/exec"
	"testing"
	"time"

	"github.com/gate/gate/runner"
)

// BenchmarkEmptyProgram reports a sandboxed interpreter's whole life as a ratio to a plain one's.
func BenchmarkEmptyProgram(b *testing.B) {
	python, err := findPython()
	if err != nil {
		b.Fatal(err)
	}
	spec := runner.Spec{Python: python, Args: []string{"-c", ""}, Workspace: b.TempDir(), MinFreeDisk: -1}
	var sandboxed, plain time.Duration
	for b.Loop() {
		started := time.Now()
		p, err := runner.Start(b.Context(), spec)
		must(err)
		must(p.Begin(runner.Step{}))
		_, err = p.Wait()
		must(err)
		p.Close()
		sandboxed += time.Since(started)

		started = time.Now()
		must(exec.Command(python.Executable, spec.Args...).Run())
		plain += time.Since(started)
	}
	b.ReportMetric(float64(sandboxed)/float64(plain), "×plain")
}
