//go:build linux

package httpapi

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gate/gate/cmd/gate/internal/gatetest"
)

func readDoc(t *testing.T, name string) (path, text string) {
	t.Helper()
	path = filepath.Join(gatetest.Root(t), "docs", name)
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return path, string(data)
}

func TestDocsAndAlertRulesNameTheRealMetrics(t *testing.T) {
	s := startSite(t, "--allow-host", "127.0.0.1:1") // for the metrics of traffic; nothing connects
	s.admin.run("import threading\nthreading.Thread().start()").want(200)
	s.admin.do("POST", "/v1/admin/kill", nil).want(200)
	metrics := string(s.admin.do("GET", "/metrics", nil).body)
	_, rules := readDoc(t, "examples/alerts.yml")
	_, page := readDoc(t, "operations.md")
	for _, name := range regexp.MustCompile(`\bgate_[a-z_]+`).FindAllString(rules+page, -1) {
		if !strings.Contains(metrics, name) {
			t.Errorf("%s is not a metric", name)
		}
	}
	for _, match := range regexp.MustCompile(`# TYPE (gate_\w+)`).FindAllStringSubmatch(metrics, -1) {
		if !strings.Contains(page, "`"+match[1]+"`") {
			t.Errorf("%s is not documented", match[1])
		}
	}
}

func TestPromtoolAcceptsTheMetricsAndRules(t *testing.T) {
	promtool := needTool(t, "promtool")
	rules, _ := readDoc(t, "examples/alerts.yml")
	s := startSite(t)
	s.admin.run("").want(200)
	lint := exec.Command(promtool, "check", "metrics")
	lint.Stdin = bytes.NewReader(s.admin.do("GET", "/metrics", nil).body)
	for _, cmd := range []*exec.Cmd{lint, exec.Command(promtool, "check", "rules", rules)} {
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%v: %v\n%s", cmd.Args, err, out)
		}
	}
}

func TestSystemdAcceptsTheUnit(t *testing.T) {
	analyze := needTool(t, "systemd-analyze")
	_, unit := readDoc(t, "examples/gate.service")
	path := filepath.Join(t.TempDir(), "gate.service")
	if err := os.WriteFile(path, []byte(strings.ReplaceAll(unit, "/usr/local/bin/gate", gatetest.Binary(t))), 0o644); err != nil {
		t.Fatal(err)
	}
	// A mistyped directive is only a warning, which names the file.
	if out, err := exec.Command(analyze, "verify", path).CombinedOutput(); err != nil || bytes.Contains(out, []byte("gate.service")) {
		t.Errorf("%v\n%s", err, out)
	}
}
