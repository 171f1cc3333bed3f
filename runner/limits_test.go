package runner_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/gate/gate/runner"
)

func TestLimitsAreReadAsPeopleWriteThem(t *testing.T) {
	for text, want := range map[string]runner.Limits{
		`{"memory": "512MiB", "disk": " 1.5 gb ", "tmp": 4096, "output": "1e3"}`: {Memory: 512 << 20, Disk: 1.5e9, Tmp: 4096, Output: 1000},
		`{"timeout": 1.5, "cpu_time": "2m", "cpus": "0.5"}`:                      {Timeout: 1500 * time.Millisecond, CPUTime: 2 * time.Minute, CPUs: 0.5},
		`{"processes": 4, "open_files": "64", "files": 5000000, "disk": null}`:   {Processes: 4, OpenFiles: 64, Files: 5_000_000},
	} {
		var got, again runner.Limits
		if err := json.Unmarshal([]byte(text), &got); err != nil || got != want {
			t.Errorf("%s gives %+v, %v", text, got, err)
		}
		written, _ := json.Marshal(got)
		if err := json.Unmarshal(written, &again); err != nil || again != want {
			t.Errorf("%s comes back as %+v, %v", written, again, err)
		}
	}
}

func TestBadLimitsNameTheirFault(t *testing.T) {
	for text, fault := range map[string]string{
		`{"memory": "lots"}`:   "not a size",
		`{"memory": "1,5GiB"}`: "not a size",
		`{"memory": 0}`:        "above zero",
		`{"memory": 0.5}`:      "at least 1",
		`{"memory": 1e30}`:     "too large",
		`{"timeout": "-1s"}`:   "above zero",
		`{"timeout": "NaN"}`:   "above zero",
		`{"timeout": "soon"}`:  "not a time",
		`{"cpus": true}`:       "not a number",
		`{"files": 1.5}`:       "whole number",
		`{"ram": 1}`:           "not a limit",
		`[1]`:                  "must be an object",
	} {
		if err := json.Unmarshal([]byte(text), new(runner.Limits)); err == nil || !strings.Contains(err.Error(), fault) {
			t.Errorf("%s gives %v, want %q", text, err, fault)
		}
	}
}

func TestLimitsAreLoweredAndNeverRaised(t *testing.T) {
	base := runner.Limits{Timeout: 10 * time.Second, CPUs: 0.5}
	got, err := base.Lower(runner.Limits{Memory: 1 << 20})
	if err != nil || got.Memory != 1<<20 || got.CPUTime != 5*time.Second || got.Text(runner.LimitDisk) != "1 GiB" {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := base.Lower(runner.Limits{Timeout: time.Minute}); err == nil || !strings.Contains(err.Error(), "1m0s is above 10s") {
		t.Errorf("got %v", err)
	}
}
