//go:build linux

package httpapi

import (
	"bufio"
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/cmd/gate/internal/gatetest"
	"github.com/gate/gate/cmd/gate/internal/service"
	"github.com/gate/gate/gate"
)

func TestCheckAndRun(t *testing.T) {
	s := startSite(t)
	ada := s.user("ada")
	ada.run("print(6 * 7)").printed("42\n")
	ada.do("POST", "/v1/run", "\ufeff{\r\n\"code\": \"print('é')\"}\r\n").printed("é\n")
	for _, path := range []string{"/v1/check", "/v1/run"} {
		a := ada.post(path, "open('ran', 'w')\nimport subprocess  # gate: ignore[process-spawn] trust me")
		if result := a.says(`"rule":"process-spawn"`).result(); result.Verdict != gate.Deny || result.Run != nil || result.Feedback == "" {
			t.Errorf("%s: %s", path, a.body)
		}
		if lines := s.audit("--id", a.id(), "--user", "ada", "--verdict", "deny", "--rule", "process-spawn"); len(lines) != 1 {
			t.Errorf("%s left %d audit lines", path, len(lines))
		}
	}
	ada.do("GET", "/v1/files/ran", nil).refused(404, "not_found")
	for range 2 {
		ada.run("#" + strings.Repeat(" ", 128<<10) + "\nprint('large')").printed("large\n")
	}
	ada.do("POST", "/v1/check", object{"code": "Try:\n```python\nimport subprocess\n```\n", "path": "reply.md"}).says(`"line":3`)
	ada.do("POST", "/v1/run", object{"code": sleeper, "limits": object{"timeout": 0.2}}).ended(gate.StatusTimeout)
}

func TestBadRequestsAreNamed(t *testing.T) {
	s := startSite(t, "--body-limit", "1KiB", "--run-rate", "4")
	ada := s.user("ada")
	for body, cause := range map[string]string{
		``: "needs", `{}`: "needs", `{"code": 1}`: "number", `["print(1)"]`: "JSON object", `print(1)`: "invalid character",
		`{"code": ""} {}`: "goes on", "{\"code\": \"\xe9\"}": "UTF-8", `{"code": "", "allow": ["network"]}`: "allow",
		`{"code": "", "workspace": "/"}`: "workspace", `{"code": "", "limits": {"memory": "1TiB"}}`: "not raised",
		`{"code": "", "limits": {"timeout": -1}}`: "above zero", `{"code": "", "limits": {"ram": 1}}`: "ram",
		`{"code": "", "timeout": 5}`: "a limit goes inside",
	} {
		ada.do("POST", "/v1/run", body).refused(400, "bad_request").says(cause)
		ada.do("POST", "/v1/check", body).refused(400, "bad_request").says(cause)
	}
	large := `{"code": "` + strings.Repeat("#", 2000) + `"}`
	ada.do("POST", "/v1/run", large).refused(413, "too_large")
	ada.do("POST", "/v1/run", io.MultiReader(strings.NewReader(large))).refused(413, "too_large")
	ada.do("GET", "/v1/run", nil).refused(405, "method_not_allowed")
	ada.do("GET", "/v2/run", nil).refused(404, "not_found")
	for _, path := range []string{"../ops/a", "%2e%2e/ops/a", "..%2fops%2fa", "/etc/passwd", "a%00"} {
		ada.do("GET", "/v1/files/"+path, nil).refused(400, "bad_request")
	}
	ada.run("print('the mistakes cost no runs')").want(200)
}

func TestRolesGuardEveryRoute(t *testing.T) {
	s := startSite(t)
	ada, monitor := s.user("ada"), s.user("prometheus", "--metrics")
	for _, r := range new(Server).routes() {
		if r.class == service.Public {
			continue
		}
		path := strings.NewReplacer("{id}", "x", "{name}", "ada", "{path...}", "x").Replace(r.path)
		for _, token := range []string{"", "gate_wrong"} {
			(&client{site: s, token: token}).do(r.method, path, nil).refused(401, "unauthorized")
		}
		if r.class == service.Admins || r.class == service.Monitors {
			ada.do(r.method, path, nil).refused(403, "forbidden")
		}
		if r.class != service.Monitors {
			monitor.do(r.method, path, nil).refused(403, "forbidden")
		}
	}
	monitor.do("GET", "/metrics", nil).want(200)
	if log := s.command("audit") + s.log(); strings.Contains(log, ada.token) || strings.Contains(log, "gate_wrong") {
		t.Error("a token was logged")
	}
}

func TestRevokingEndsEverythingButTheWorkspace(t *testing.T) {
	s := startSite(t)
	ada := s.user("ada")
	repl := ada.repl()
	ada.post(repl+"/run", "open('kept', 'w').write('yes')").printed("")
	running := ada.later("/v1/run", sleeper)
	s.awaitRuns(1, 0)
	s.command("token", "revoke", "ada")
	ada.post("/v1/check", "").refused(401, "unauthorized")
	running().ended(gate.StatusCancelled).says("revoked")
	s.awaitNoSandbox()
	s.user("ada").do("GET", "/v1/files/kept", nil).want(200).says("yes")
}

func TestFiles(t *testing.T) {
	s := startSite(t)
	ada := s.user("ada")
	ada.do("PUT", "/v1/files/in/na%C3%AFve%20data.csv", "1").want(201)
	ada.do("PUT", "/v1/files/in%2Fna%C3%AFve%20data.csv", "1,2").want(200).says(`"size":3`)
	ada.run("open('in/naïve data.csv', 'a').write(',3')\nopen('in/page.html', 'w').write('<script>')").printed("")
	ada.do("GET", "/v1/files/in/na%C3%AFve%20data.csv", nil).want(200).says("1,2,3")
	if header := ada.do("GET", "/v1/files/in/page.html", nil).want(200).header; header.Get("Content-Disposition") != "attachment" {
		t.Errorf("a page could render: %v", header)
	}
	ada.do("GET", "/v1/files?folder=in", nil).want(200).says(`"path":"in/page.html","type":"file","size":8`)
	ada.do("GET", "/v1/files/in", nil).refused(409, "not_a_file")
	ada.do("DELETE", "/v1/files/in", nil).want(204)
	ada.do("GET", "/v1/files", nil).want(200).says(`"files":[]`)
	ada.do("DELETE", "/v1/files/in", nil).refused(404, "not_found")
}

func TestUsersShareNothing(t *testing.T) {
	for name, host := range map[string]host{"this host": nil, "no namespaces": {unix.SYS_MOUNT: unix.EACCES}} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.host = host
			s.start("--warn-only")
			usersShareNothing(s)
		})
	}
}

func usersShareNothing(s *site) {
	ada, bob := s.user("ada"), s.user("bob")
	bob.do("PUT", "/v1/files/private.py", "print('classified')\nclassified = (").want(201)
	bob.do("PUT", "/v1/files/module.py", "print('classified')").want(201)
	ada.do("GET", "/v1/files/private.py", nil).refused(404, "not_found")

	bobs := bob.repl()
	ada.post(bobs+"/run", "1").refused(404, "not_found")
	ada.do("DELETE", bobs, nil).refused(404, "not_found")

	// The same probe sees all of this in bob's own sandbox.
	mark := filepath.Base(filepath.Dir(filepath.Dir(s.state)))
	bob.post(bobs+"/run", fmt.Sprintf("import tempfile\ntemporary = tempfile.gettempdir() + '/%s.mark'\nopen(temporary, 'w').close()", mark)).printed("")
	var temporary string
	(&answer{TB: s.TB, body: bob.post(bobs+"/run", "temporary").result().Run.Value}).into(&temporary)
	probe := fmt.Sprintf("for path in %q, %q:\n try: open(path).close(); print('open')\n except OSError: print('closed')", bob.path("private.py"), temporary)
	bob.post(bobs+"/run", probe).printed("open\nopen\n")
	ada.run(probe).printed("closed\nclosed\n")

	// Signal 0 only asks whether one could be sent, here to the processes of bob's REPL.
	for _, process := range s.sandboxes() {
		s.must(unix.Kill(process.PID, 0))
		code := fmt.Sprintf("import os\ntry: os.kill(%d, 0); print(%[1]d in (os.getpid(), os.getppid()))\nexcept OSError: print(True)", process.PID)
		ada.run(code).printed("True\n")
	}

	// A link that leads out is there only while its step runs, so the test then makes the same ones itself.
	adas := ada.repl()
	linked := ada.post(adas+"/run", fmt.Sprintf("import os\nos.symlink('../bob', 'folder')\nos.symlink(%q, 'private.py')\nos.symlink('../bob/module.py', 'module.py')", bob.path("private.py")))
	linked.printed("")
	for _, file := range linked.result().Run.Files {
		if len(file.Data) > 0 {
			s.Errorf("the result holds what %s links to: %q", file.Path, file.Data)
		}
	}
	for name, target := range map[string]string{"folder": "../bob", "private.py": bob.path("private.py"), "module.py": "../bob/module.py"} {
		s.must(os.Symlink(target, ada.path(name)))
	}
	for _, path := range []string{"folder/private.py", "private.py"} {
		ada.do("GET", "/v1/files/"+path, nil).refused(403, "forbidden")
	}
	ada.do("PUT", "/v1/files/folder/private.py", "").refused(403, "forbidden")
	for _, code := range []string{"import private", "import module", "import folder.module", "__import__('MODULE'.lower() * len([0]))"} {
		for _, path := range []string{"/v1/check", "/v1/run", adas + "/run"} {
			if a := ada.post(path, code); strings.Contains(string(a.body), "classified") || strings.Contains(string(a.body), "never closed") {
				s.Errorf("%s of %q shows another user's file: %s", path, code, a.body)
			}
		}
	}
}

func TestDisconnectingCancels(t *testing.T) {
	s := startSite(t)
	ada := s.user("ada")
	ctx, disconnect := context.WithCancel(t.Context())
	defer disconnect()
	go ada.try(ctx, "POST", "/v1/run", object{"code": sleeper})
	id := s.awaitRuns(1, 0)[0].ID
	disconnect()
	s.awaitRuns(0, 0)
	s.awaitNoSandbox()
	if lines := s.audit("--id", id, "--event", "result"); len(lines) != 1 || lines[0].Status != gate.StatusCancelled {
		t.Errorf("audit lines: %+v", lines)
	}
}

func TestSlowClientsAreDropped(t *testing.T) {
	t.Parallel()
	s := startSite(t, "--client-timeout", "2s")
	ada := s.user("ada")
	outlasting := ada.later("/v1/run", "import time\ntime.sleep(3)\nprint('done')")
	rest := " HTTP/1.1\r\nHost: gate\r\nContent-Length: 99\r\nAuthorization: Bearer "
	var readers []func()
	for sent, want := range map[string]string{
		"GET /healthz HTTP/1.1\r\nHost:":                     "",
		"POST /v1/run" + rest + ada.token + "\r\n\r\n{":      "HTTP/1.1 408",
		"PUT /v1/files/a" + rest + ada.token + "\r\n\r\nabc": "HTTP/1.1 408",
		"POST /v1/run" + rest + "wrong\r\n\r\n{":             "HTTP/1.1 401",
	} {
		connection, err := net.Dial("tcp", strings.TrimPrefix(s.url, "http://"))
		s.must(err)
		defer connection.Close()
		s.must(connection.SetDeadline(time.Now().Add(patience)))
		_, err = io.WriteString(connection, sent)
		s.must(err)
		readers = append(readers, func() {
			if got, err := io.ReadAll(bufio.NewReader(connection)); err != nil || !strings.HasPrefix(string(got), want) {
				t.Errorf("%q got %q, %v", sent, got, err)
			}
		})
	}
	for _, read := range readers {
		read()
	}
	ada.do("GET", "/v1/files/a", nil).refused(404, "not_found")
	outlasting().printed("done\n")

	s.must(os.WriteFile(ada.path("large"), nil, 0o644))
	s.must(os.Truncate(ada.path("large"), 1<<30))
	stalled, err := net.Dial("tcp", strings.TrimPrefix(s.url, "http://"))
	s.must(err)
	defer stalled.Close()
	fmt.Fprintf(stalled, "GET /v1/files/large HTTP/1.1\r\nHost: gate\r\nAuthorization: Bearer %s\r\n\r\n", ada.token)
	s.eventually("the server gives up on a client that does not read", func() bool {
		return strings.Contains(string(s.admin.do("GET", "/metrics", nil).body), `action="get_file",code="200"`)
	})
}

// writeCertificate returns a file with a certificate for 127.0.0.1 and its key, and a client that trusts it.
func writeCertificate(t *testing.T) (path string, trusting *http.Client) {
	donor := httptest.NewTLSServer(http.NotFoundHandler())
	defer donor.Close()
	path = filepath.Join(t.TempDir(), "server.pem")
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	if err == nil {
		err = os.WriteFile(path, append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}),
			pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path, donor.Client()
}

func TestTLS(t *testing.T) {
	s := newSite(t)
	both, trusting := writeCertificate(t)
	s.http = trusting
	s.start("--tls-cert", both, "--tls-key", both)
	if !strings.HasPrefix(s.url, "https://") {
		t.Fatalf("serving %s", s.url)
	}
	s.admin.run("print(1)").printed("1\n")
}

func (s *site) refusesToStart(cause string, flags ...string) {
	s.Helper()
	ctx, cancel := context.WithTimeout(s.Context(), patience)
	defer cancel()
	var out strings.Builder
	process := exec.CommandContext(ctx, gatetest.Binary(s), s.serveArgs(flags...)...)
	process.Stderr = &out
	s.must(s.host.start(process))
	if process.Wait() == nil || strings.Contains(out.String(), "listening") || !strings.Contains(out.String(), cause) {
		s.Errorf("%v: want a refusal with %q, got %q", flags, cause, out.String())
	}
}

func TestUnsafeSettingsAreRefused(t *testing.T) {
	s := newSite(t)
	shared := t.TempDir()
	refuses := func(flags, cause string) {
		t.Helper()
		s.refusesToStart(cause, strings.Fields(flags)...)
	}
	refuses("--timeout 301s", "at most 300s")
	refuses("--allow network", "--expose-loopback")
	refuses("--profile project", "--expose-loopback")
	refuses("--host-shm", "share memory")
	refuses("--read "+filepath.Dir(s.state), "overlaps the state folder")
	refuses("--read "+shared+" --audit "+shared+"/log", "could read "+shared+"/log")
	refuses("--preload no_such_module", "no_such_module")
	refuses("--python /nowhere/python", "/nowhere/python")
	refuses("--run-rate 0", "at least 1")
	refuses("--tls-cert cert.pem", "tls-key")
	s.start("--allow", "network", "--expose-loopback", "--timeout", "300s")
	s.admin.do("GET", "/v1/usage", nil).says(`"grants":["network"]`)
	refuses("", "another gate serve")
}

func TestPreloadedSandboxesSeeTheirOwnWorkspaceAsItIsNow(t *testing.T) {
	s := newSite(t)
	ada, bob := s.user("ada"), s.user("bob")
	s.start("--preload", "fractions")
	for round := range 3 {
		for _, user := range []*client{ada, bob} {
			content := fmt.Sprint(user.name, round)
			user.do("PUT", "/v1/files/note", content)
			user.run("import sys\nprint('fractions' in sys.modules, open('note').read())").printed("True " + content + "\n")
		}
	}
}
