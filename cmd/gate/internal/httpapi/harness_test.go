//go:build linux

package httpapi

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/gate/gate/cmd/gate/internal/gatetest"
	"github.com/gate/gate/cmd/gate/internal/service"
	"github.com/gate/gate/gate"
)

// patience is only ever used up by a failing test.
const patience = 60 * time.Second

// sleeper runs until something stops it, and ends by itself if nothing does.
const sleeper = "import time\nprint('asleep', flush=True)\ntime.sleep(100)"

// noPool is for tests that count what a server holds, since sandboxes otherwise wait for the next run.
const noPool = "--pool-size=0"

// site is the built binary serving a state folder of its own.
type site struct {
	testing.TB
	state    string
	database string // a URL, unless the folder holds the state
	url      string
	http     *http.Client
	process  *exec.Cmd
	exited   chan struct{}
	logPath  string
	admin    *client
	host     host
}

// emptySite has no state folder yet.
func emptySite(t testing.TB) *site {
	s := &site{TB: t, state: filepath.Join(t.TempDir(), "state"), http: &http.Client{Transport: &http.Transport{}}}
	top, _, _ := strings.Cut(t.Name(), "/")
	if postgres, found := postgresOf.Load(top); found {
		s.database = postgres.(*gatetest.Postgres).NewDatabase(t)
	}
	return s
}

// newSite has an admin and no server yet.
func newSite(t testing.TB) *site {
	t.Helper()
	s := emptySite(t)
	s.admin = s.user("ops", "--admin")
	return s
}

func startSite(t testing.TB, flags ...string) *site {
	t.Helper()
	s := newSite(t)
	s.start(flags...)
	return s
}

// serveArgs sets limits that do not depend on the host's size or load. Later flags win.
func (s *site) serveArgs(flags ...string) []string {
	return append([]string{
		"serve", "--state", s.state, "--database", s.database, "--listen", "127.0.0.1:0", "--run-rate", "1000", "--timeout", "120s",
		"--memory", "256MiB", "--disk", "32MiB", "--tmp", "32MiB", "--memory-budget", "8GiB", "--min-free-disk", "0",
	}, flags...)
}

func (s *site) start(flags ...string) {
	s.Helper()
	s.launch(s.serveArgs(flags...))
}

func (s *site) launch(args []string) {
	s.Helper()
	log, err := os.Create(filepath.Join(s.TempDir(), "log"))
	s.must(err)
	defer log.Close()
	process, exited := exec.Command(gatetest.Binary(s), args...), make(chan struct{})
	process.Stderr = log
	s.must(s.host.start(process))
	s.process, s.exited, s.logPath = process, exited, log.Name()
	go func() {
		defer close(exited)
		_ = process.Wait()
	}()
	s.Cleanup(func() {
		_ = process.Process.Kill()
		<-exited
		if text, _ := os.ReadFile(log.Name()); s.Failed() || strings.Contains(string(text), "DATA RACE") {
			s.Errorf("the server's log:\n%s", text)
		}
	})
	s.eventually("the server listens", func() bool {
		select {
		case <-exited:
			s.Fatal("the server did not start")
		default:
		}
		_, rest, found := strings.Cut(s.log(), "gate: listening on ")
		url, _, whole := strings.Cut(rest, "\n")
		s.url = url
		return found && whole
	})
}

func (s *site) signal(signal syscall.Signal) { s.must(s.process.Process.Signal(signal)) }

func (s *site) awaitExit() int {
	s.Helper()
	select {
	case <-s.exited:
	case <-time.After(patience):
		s.Fatal("the server did not end")
	}
	return s.process.ProcessState.ExitCode()
}

func (s *site) log() string {
	text, _ := os.ReadFile(s.logPath)
	return string(text)
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) eventually(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("gave up waiting until %s", what)
		}
	}
}

// command runs a subcommand on the site's state folder and returns what it printed.
func (s *site) command(args ...string) string {
	s.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(gatetest.Binary(s), append(args, "--state", s.state)...)
	cmd.Env = append(os.Environ(), "GATE_DATABASE_URL="+s.database)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		s.Fatalf("gate %v: %v\n%s", args, err, &stderr)
	}
	return string(out)
}

func (s *site) audit(filters ...string) (records []gate.AuditRecord) {
	s.Helper()
	for line := range strings.Lines(s.command(append([]string{"audit", "--format", "json"}, filters...)...)) {
		var record gate.AuditRecord
		s.must(json.Unmarshal([]byte(line), &record))
		records = append(records, record)
	}
	return records
}

func (s *site) status() (now service.Status) {
	s.Helper()
	s.admin.do("GET", "/v1/admin/status", nil).want(200).into(&now)
	return now
}

// awaitRuns waits until the server has exactly so many queued runs, and running ones whose interpreter is up.
func (s *site) awaitRuns(running, queued int) (runs []service.LiveRun) {
	s.Helper()
	s.eventually(fmt.Sprintf("%d run and %d are queued", running, queued), func() bool {
		runs = s.status().Runs
		measured := 0
		for _, run := range runs {
			if len(run.Samples) > 0 && run.Samples[len(run.Samples)-1].Memory > 0 {
				measured++
			}
		}
		return measured == running && len(runs) == running+queued && s.metric("gate_runs_queued") == float64(queued)
	})
	return runs
}

func (s *site) metric(series string) (value float64) {
	s.Helper()
	text := s.admin.do("GET", "/metrics", nil).want(200).body
	match := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(series) + ` (.*)$`).FindSubmatch(text)
	if match == nil {
		s.Fatalf("there is no metric %s", series)
	}
	s.must(json.Unmarshal(match[1], &value))
	return value
}

// sandboxes returns the processes that descend from the server.
func (s *site) sandboxes() (found []procfs.ProcStat) {
	s.Helper()
	all, err := procfs.AllProcs()
	s.must(err)
	children := map[int][]procfs.ProcStat{}
	for _, process := range all {
		if stat, err := process.Stat(); err == nil {
			children[stat.PPID] = append(children[stat.PPID], stat)
		}
	}
	found = children[s.process.Process.Pid]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].PID]...)
	}
	return found
}

func (s *site) awaitNoSandbox() {
	s.Helper()
	var left []procfs.ProcStat
	defer func() {
		for _, process := range left {
			s.Logf("left: %d %q in state %s, a child of %d", process.PID, process.Comm, process.State, process.PPID)
		}
	}()
	s.eventually("no sandbox is left", func() bool {
		left = s.sandboxes()
		return len(left) == 0
	})
}

type client struct {
	site  *site
	name  string
	token string
}

func (s *site) user(name string, flags ...string) *client {
	s.Helper()
	return &client{s, name, strings.TrimSpace(s.command(append([]string{"token", "add", name}, flags...)...))}
}

func (c *client) path(name string) string {
	return filepath.Join(c.site.state, "workspaces", c.name, name)
}

type object = map[string]any

type answer struct {
	testing.TB
	request string
	status  int
	header  http.Header
	body    []byte
	err     error
}

// try sends a string or a reader as it is, and any other body as JSON. It holds every response to the OpenAPI document.
func (c *client) try(ctx context.Context, method, path string, body any) *answer {
	a := &answer{TB: c.site.TB, request: method + " " + path}
	var content io.Reader
	switch body := body.(type) {
	case nil:
	case string:
		content = strings.NewReader(body)
	case io.Reader:
		content = body
	default:
		data, _ := json.Marshal(body)
		content = bytes.NewReader(data)
	}
	ctx, cancel := context.WithTimeout(ctx, 2*patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, c.site.url+path, content)
	if a.err = err; err != nil {
		return a
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.site.http.Do(request)
	if a.err = err; err != nil {
		return a
	}
	defer response.Body.Close()
	a.status, a.header = response.StatusCode, response.Header
	if a.body, a.err = io.ReadAll(response.Body); a.err == nil {
		if err := document().check(request, body, a); err != nil {
			a.Errorf("%s departs from the OpenAPI document: %v", a.request, err)
		}
	}
	return a
}

func (c *client) do(method, path string, body any) *answer {
	return c.try(c.site.Context(), method, path, body)
}

func (c *client) post(path, code string) *answer { return c.do("POST", path, object{"code": code}) }

func (c *client) run(code string) *answer { return c.post("/v1/run", code) }

// later sends code in the background; its result waits for the answer.
func (c *client) later(path, code string) func() *answer {
	answers := make(chan *answer, 1)
	done := make(chan struct{})
	go func() {
		defer close(done)
		answers <- c.post(path, code)
	}()
	c.site.Cleanup(func() { <-done })
	return func() *answer { return <-answers }
}

// repl opens one and returns its path.
func (c *client) repl() string {
	c.site.Helper()
	var info service.REPLInfo
	c.do("POST", "/v1/repls", nil).want(201).into(&info)
	return "/v1/repls/" + info.ID
}

func (c *client) usage() (u service.Usage) {
	c.site.Helper()
	c.do("GET", "/v1/usage", nil).want(200).into(&u)
	return u
}

func (a *answer) id() string { return a.header.Get("X-Request-Id") }

func (a *answer) want(status int) *answer {
	a.Helper()
	if a.err != nil || a.status != status {
		a.Fatalf("%s: got %d, want %d: %v %.2000s", a.request, a.status, status, a.err, a.body)
	}
	return a
}

func (a *answer) into(value any) {
	a.Helper()
	if err := json.Unmarshal(a.body, value); err != nil {
		a.Fatalf("%s: %v", a.request, err)
	}
}

func (a *answer) refused(status int, code string) *answer {
	a.Helper()
	return a.want(status).says(`"code":"` + code + `"`)
}

func (a *answer) says(text string) *answer {
	a.Helper()
	if !bytes.Contains(a.body, []byte(text)) {
		a.Fatalf("%s: no %s in %.4000s", a.request, text, a.body)
	}
	return a
}

func (a *answer) result() (result gate.Result) {
	a.Helper()
	a.want(200).into(&result)
	return result
}

func (a *answer) ended(status gate.Status) *answer {
	a.Helper()
	if run := a.result().Run; run == nil || run.Status != status {
		a.Fatalf("%s: want status %s in %.4000s", a.request, status, a.body)
	}
	return a
}

func (a *answer) printed(stdout string) {
	a.Helper()
	if run := a.ended(gate.StatusExited).result().Run; run.ExitCode != 0 || run.Stdout != stdout {
		a.Fatalf("%s: exit code %d and stdout %q, want %q\n%s", a.request, run.ExitCode, run.Stdout, stdout, run.Stderr)
	}
}
