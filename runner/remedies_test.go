//go:build linux && (amd64 || arm64)

package runner

import (
	"strings"
	"testing"
	"time"
)

func TestRemedyFollowsTheEvidence(t *testing.T) {
	for _, c := range []struct {
		around        surroundings
		sysctl        string
		want, notWant string
	}{
		{surroundings{engine: inDocker, filtered: true, covered: "/proc/sys"}, "", "seccomp=unconfined --security-opt systempaths", "apparmor"},
		{surroundings{engine: inDocker, profile: "docker-default"}, "", "apparmor=unconfined", "seccomp"},
		{surroundings{engine: inDocker, filtered: true}, "user.max_user_namespaces=0", "max_user_namespaces", "Docker"},
		{surroundings{engine: inPodman, filtered: true, covered: "/proc/sys"}, "", "unmask=ALL", "seccomp"},
		{surroundings{engine: inPod, filtered: true, covered: "/proc/sys"}, "", "procMount", "--security-opt"},
		{surroundings{}, "kernel.apparmor_restrict_unprivileged_userns=1", "userns,", "sysctl"},
		{surroundings{filtered: true, covered: "/proc/kmsg"}, "", "ProtectKernelLogs", "seccomp"},
		{surroundings{filtered: true}, "", "RestrictNamespaces", "Docker"},
	} {
		c.around.sysctl = func(name string) string { return strings.TrimPrefix(c.sysctl, name+"=") }
		if got := c.around.namespaceRemedy(); !strings.Contains(got, c.want) || strings.Contains(got, c.notWant) {
			t.Errorf("want %q without %q, got: %s", c.want, c.notWant, got)
		}
	}
}

func TestTrialThatTimesOutProvesNothing(t *testing.T) {
	python, err := FindPython(t.Context(), "", IsolationAny)
	if err != nil {
		t.Fatal(err)
	}
	d := &Diagnosis{Python: python, Enforcement: Enforcement{}}
	starved := trial{protection: string(LimitCPUTime), limits: Limits{Timeout: 50 * time.Millisecond}, status: StatusCPU}
	unlimited := trial{protection: string(LimitOpenFiles), status: StatusExited}
	for _, next := range []trial{starved, unlimited} {
		if err := d.try(t.Context(), next, t.TempDir()); err != nil {
			t.Fatal(err)
		}
	}
	if got := d.Trials[0]; got.Held || !got.TimedOut || d.Enforcement["cpu_time"] != Polled {
		t.Errorf("starved: %+v, %v", got, d.Enforcement)
	}
	if got := d.Trials[1]; got.Held || got.TimedOut || d.Enforcement["open_files"] != Absent {
		t.Errorf("unlimited: %+v, %v", got, d.Enforcement)
	}
}
