//go:build linux

package mcp_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	_ "image/jpeg"
	"image/png"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gate/gate/cmd/gate/internal/gatetest"
	"github.com/gate/gate/gate"
)

func TestTools(t *testing.T) {
	forEachSDK(t, []string{"mcp"}, func(t *testing.T, c client) {
		c.run(t, "import os as o\nx = 6\nprint('hello', o.listdir())\nx * 7").want(t, false, "output:\nhello []", "value:\n42")

		c.run(t, "x = 0\no.system('true')").want(t, true, "none of it ran", "process-spawn", "line 2")
		c.call(t, "check_python", map[string]any{"code": "o.system('true')"}).want(t, true, "process-spawn")
		c.call(t, "check_python", map[string]any{"code": "x = 1"}).want(t, false)
		c.run(t, "open('kept.txt', 'w').write('abc')\nx").want(t, false, "value:\n6", `"kept.txt" (3 B)`)

		c.call(t, "reset_python", nil).want(t, false)
		c.run(t, "x").want(t, true, "NameError")
		c.run(t, "open('kept.txt').read()").want(t, false, "'abc'")
	})
}

func TestTheInterpreterExitsAtAResetAndAtTheEnd(t *testing.T) {
	workspace := t.TempDir()
	t.Run("client", func(t *testing.T) {
		c := goClient(t, "mcp", "--workspace", workspace)
		c.run(t, "import atexit; atexit.register(print, 'bye'); f = open('reset', 'w'); f.write('x')").want(t, false)
		c.call(t, "reset_python", nil).want(t, false, "output:\nbye", `"reset" (1 B)`)
		c.run(t, "f = open('end', 'w'); f.write('y')").want(t, false)
	})
	if kept, err := os.ReadFile(filepath.Join(workspace, "end")); string(kept) != "y" {
		t.Errorf("the file holds %q: %v", kept, err)
	}
}

func TestSecretsAreHiddenAndLossesAreTold(t *testing.T) {
	workspace := t.TempDir()
	must(t, os.WriteFile(filepath.Join(workspace, ".env"), []byte("TOKEN=hunter2"), 0o600))
	must(t, os.WriteFile(filepath.Join(workspace, "data"), []byte("old"), 0o600))
	c := goClient(t, "mcp", "--workspace", workspace, "--warn-only")
	if r := c.run(t, "print(open('.env').read())").want(t, true, "--read", "operator"); strings.Contains(r.text, "hunter2") {
		t.Errorf("the answer is %s", r.text)
	}
	c.run(t, "import os; os.remove('data')").want(t, false, "deleted 1 file", "gate undo")
}

func TestDescriptionsStateLimitsAndGrants(t *testing.T) {
	for flags, texts := range map[string][]string{
		"": {"memory 2 GiB", "timeout 30s", "no network", "no subprocess", "private workspace"},
		"--memory 512MiB --timeout 7s --allow network": {"memory 512 MiB", "timeout 7s", "network is allowed", "no subprocess"},
		"--profile project --forbid-import csv":        {"subprocess is allowed", "profile: project", "not be imported: csv"},
	} {
		descriptions := map[string]string{}
		for _, tool := range goClient(t, strings.Fields("mcp "+flags)...).tools {
			descriptions[tool.Name] = tool.Description
		}
		if len(descriptions) != 3 {
			t.Errorf("the tools are %v", descriptions)
		}
		reply{text: descriptions["run_python"]}.want(t, false, texts...)
		reply{text: descriptions["check_python"]}.want(t, false, texts[:2]...)
	}
}

func TestModelCannotChangeLimitsOrGrants(t *testing.T) {
	forEachSDK(t, []string{"mcp"}, func(t *testing.T, c client) {
		for name, value := range map[string]any{"timeout": 999, "allow": []string{"subprocess"}, "limits": map[string]int{}} {
			c.call(t, "run_python", map[string]any{"code": "ran = True", name: value}).want(t, true, name)
		}
		c.call(t, "run_python", map[string]any{}).want(t, true, "code")
		c.run(t, "ran").want(t, true, "NameError")
		c.run(t, "import os\nos.system('true')  # gate: ignore[process-spawn] needed").want(t, true, "process-spawn")
	})
}

func TestAnswersAreBoundedAndValid(t *testing.T) {
	forEachSDK(t, []string{"mcp"}, func(t *testing.T, c client) {
		for _, r := range []reply{
			c.run(t, "print('first', 'é' * 10**6, 'last')\nlist(range(10**5))").want(t, false, "first", "last", "left out"),
			c.call(t, "run_python", map[string]any{"code": make([]int, 100_000)}).want(t, true, "code"),
		} {
			if len(r.text) > 16_001 {
				t.Errorf("the answer has %d bytes", len(r.text))
			}
		}
		c.run(t, "import os\nopen(b'caf\\xe9', 'w'), open(b'caf\\xe8', 'w')\nsorted(os.listdir('.'))").want(t, false, `['caf\udce8', 'caf\udce9']`)
	})
}

func TestImagesAreScaledOrNamed(t *testing.T) {
	workspace, random := t.TempDir(), rand.NewChaCha8([32]byte{})
	encoded := func(width, height int, noisy bool) []byte {
		picture := image.NewGray(image.Rect(0, 0, width, height))
		if noisy {
			_, _ = random.Read(picture.Pix)
		}
		var data bytes.Buffer
		must(t, (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&data, picture))
		return data.Bytes()
	}
	small := encoded(64, 64, true)
	for name, data := range map[string][]byte{
		"small": small, "cut": small[:len(small)/2], "wide": encoded(9000, 100, false), "huge": encoded(9000, 4000, false),
		"heavy": encoded(1400, 1400, true), "fake": []byte("not an image"),
	} {
		must(t, os.WriteFile(filepath.Join(workspace, name), data, 0o600))
	}
	c := goClient(t, "mcp", "--workspace", workspace)
	r := c.run(t, "import os, shutil\nfor name in os.listdir(): shutil.copy(name, name + '.png')").want(t, false,
		`"cut.png" is not shown, since it is damaged`, `"huge.png" is not shown`, `"wide.png" is scaled from 9000 x 100 to 1568 x 17`, `"heavy.png" is scaled`)
	total := 0
	for _, sent := range r.images {
		total += len(sent.Data)
		if picture, format, err := image.Decode(bytes.NewReader(sent.Data)); err != nil || sent.MIMEType != "image/"+format || picture.Bounds().Dx() > 1568 {
			t.Errorf("sent %s that decodes as %q: %v", sent.MIMEType, format, err)
		}
	}
	if len(r.images) != 3 || total > 700<<10 || !bytes.Equal(r.images[1].Data, small) {
		t.Errorf("got %d images of %d bytes", len(r.images), total)
	}
	if many := c.run(t, "for n in range(10): shutil.copy('small', f'{n}.gif')").want(t, false, "Images left out: 4"); many.images[5].MIMEType != "image/png" {
		t.Errorf("a PNG under another name was sent as %s", many.images[5].MIMEType)
	}
}

func TestFailureOfGateIsNotASuccess(t *testing.T) {
	for flag, cause := range map[string]string{
		"--profile=strickt": "strickt", "--python=no-such-python": "no-such-python",
	} {
		cmd := exec.Command(gatetest.Binary(t), "mcp", flag)
		if out, err := cmd.CombinedOutput(); err == nil || !bytes.Contains(out, []byte(cause)) {
			t.Errorf("%s gave %v: %s", flag, err, out)
		}
	}
	workspace := t.TempDir()
	c := goClient(t, "mcp", "--workspace", workspace)
	must(t, os.Remove(workspace))
	c.run(t, "1").want(t, true, "gate itself failed")
}

// rawSession starts gate with its temporary files in tmp, and makes the handshake.
func rawSession(t *testing.T, tmp string, flags ...string) process {
	cmd := exec.Command(gatetest.Binary(t), append([]string{"mcp", "--timeout", "20m"}, flags...)...)
	cmd.Env = append(os.Environ(), "TMPDIR="+tmp)
	p := start(t, cmd)
	p.write(t, `{"jsonrpc":"2.0","id":"i","method":"initialize","params":{"protocolVersion":"2025-06-18",`+
		`"capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`)
	must(t, p.out.Decode(new(any)))
	p.write(t, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return p
}

func (p process) write(t *testing.T, line string) {
	_, err := io.WriteString(p.in, line+"\r\n") // as a Windows host ends its lines
	must(t, err)
}

func (p process) sendCode(t *testing.T, id int, code string) {
	p.write(t, fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call",`+
		`"params":{"name":"run_python","arguments":{"code":%q}}}`, id, code))
}

type response struct {
	ID     json.RawMessage
	Error  struct{ Code int }
	Result struct {
		Content           []struct{ Text string }
		SupportedVersions []string
	}
}

func (p process) next(t *testing.T) (r response) {
	must(t, p.out.Decode(&r))
	return r
}

func (r response) value() string {
	_, value, _ := strings.Cut(r.Result.Content[0].Text, "Value:\n")
	return value
}

// valueOf reads up to the answer to one call.
func (p process) valueOf(t *testing.T, id int) string {
	for {
		if r := p.next(t); string(r.ID) == fmt.Sprint(id) {
			return r.value()
		}
	}
}

// startSleeping returns the workspace once a step is running in it.
func (p process) startSleeping(t *testing.T, tmp string, id int) string {
	p.sendCode(t, id, "import os, time\nos.mkdir('started', 0)\ntime.sleep(1000)")
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if found, _ := filepath.Glob(filepath.Join(tmp, "*", "started")); len(found) == 1 {
			return filepath.Dir(found[0])
		}
	}
	t.Fatal("the step never started")
	return ""
}

func TestCallsSentTogetherRunInOrder(t *testing.T) {
	p := rawSession(t, t.TempDir())
	p.sendCode(t, 100, "seen = []")
	p.write(t, `{"jsonrpc":"2.0","id":101,"method":"tools/call","params":7}`)
	for n := range 30 {
		p.sendCode(t, n, fmt.Sprintf("seen.append(%d)", n))
	}
	p.sendCode(t, 102, "seen == list(range(30))")
	if got := p.valueOf(t, 102); got != "True" {
		t.Errorf("got %q", got)
	}
}

func TestBadLinesAreAnsweredAndLoseNoState(t *testing.T) {
	p := rawSession(t, t.TempDir())
	p.sendCode(t, 1, "x = 42")
	p.valueOf(t, 1)
	for line, want := range map[string]int{
		"not JSON": -32700, `{"jsonrpc":`: -32700, "{} {}": -32700, `{"code": "x"} `: -32600, "[]": -32600, "7": -32600,
	} {
		p.write(t, "\n"+line)
		if r := p.next(t); r.Error.Code != want || r.ID != nil {
			t.Errorf("%s gave %+v", line, r)
		}
	}
	p.sendCode(t, 2, "x")
	if got := p.valueOf(t, 2); got != "42" {
		t.Errorf("got %q", got)
	}
}

func TestACancelledCallIsNotAnsweredAndKeepsTheState(t *testing.T) {
	tmp := t.TempDir()
	p := rawSession(t, tmp)
	p.sendCode(t, 1, "x = 42")
	p.valueOf(t, 1)
	p.startSleeping(t, tmp, 2)
	p.write(t, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":2}}`)
	p.sendCode(t, 3, "x")
	must(t, p.in.Close()) // what was asked before the input ends is still answered
	if r := p.next(t); string(r.ID) != "3" || r.value() != "42" {
		t.Errorf("got %+v", r)
	}
	if err := p.out.Decode(new(any)); !errors.Is(err, io.EOF) {
		t.Errorf("the output goes on: %v", err)
	}
	must(t, p.Wait())
}

func TestOnlyRevisionsWithASessionAreOffered(t *testing.T) {
	p := start(t, exec.Command(gatetest.Binary(t), "mcp"))
	const meta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`
	p.write(t, `{"jsonrpc":"2.0","id":1,"method":"server/discover","params":{`+meta+`}}`)
	if r := p.next(t); slices.Contains(r.Result.SupportedVersions, "2026-07-28") {
		t.Errorf("got %+v", r)
	}
	p.write(t, `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"run_python","arguments":{"code":"1"},`+meta+`}}`)
	if r := p.next(t); r.Error.Code != -32022 {
		t.Errorf("got %+v, want the error for an unsupported version", r)
	}
}

func TestTemporaryWorkspaceIsPrivateAndRemoved(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(process) error{
		"end of input": func(p process) error { return p.in.Close() },
		"SIGTERM":      func(p process) error { return p.Process.Signal(syscall.SIGTERM) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tmp := t.TempDir()
			p := rawSession(t, tmp)
			info, err := os.Stat(p.startSleeping(t, tmp, 1))
			must(t, err)
			if info.Mode().Perm() != 0o700 {
				t.Errorf("the workspace has mode %v", info.Mode())
			}
			must(t, end(p))
			must(t, p.Wait())
			if left, _ := os.ReadDir(tmp); len(left) > 0 {
				t.Errorf("left behind: %v", left)
			}
		})
	}
}

func TestTenStepAnalysis(t *testing.T) {
	python := os.Getenv("GATE_TEST_DATA_PYTHON")
	if python == "" {
		t.Skip("GATE_TEST_DATA_PYTHON names no interpreter with pandas and matplotlib")
	}
	fixtures, workspace := filepath.Join(gatetest.Root(t), "testdata", "agent"), t.TempDir()
	must(t, os.CopyFS(workspace, os.DirFS(fixtures)))
	var steps []struct {
		Code, Stdout, File string
		Status             gate.Status
		Value              any
		Feedback           []string
		Figures            int
	}
	data, err := os.ReadFile(filepath.Join(fixtures, "steps.json"))
	must(t, err)
	must(t, json.Unmarshal(data, &steps))

	c := typeScriptClient(t, "mcp", "--python", python, "--workspace", workspace, "--timeout", "12s")
	for _, step := range steps {
		r := c.run(t, step.Code).want(t, step.Status != gate.StatusExited, append(step.Feedback, step.Stdout, step.File)...)
		if number, ok := step.Value.(float64); ok {
			r.want(t, false, fmt.Sprint("Value:\n", number))
		}
		if len(r.images) != step.Figures {
			t.Fatalf("%s\ngave %d images:\n%s", step.Code, len(r.images), r.text)
		}
		for _, sent := range r.images {
			_, err := png.Decode(bytes.NewReader(sent.Data))
			must(t, err)
		}
	}
	_, err = os.Stat(filepath.Join(workspace, "by_region.csv"))
	must(t, err)
}

// documented returns the one code block of a language, that starts so, in docs/agents.md.
// The Python blocks are run by the client's own tests.
func documented(t *testing.T, language, start string) string {
	page, err := os.ReadFile(filepath.Join(gatetest.Root(t), "docs", "agents.md"))
	must(t, err)
	blocks := regexp.MustCompile("(?ms)^```"+language+"\n("+regexp.QuoteMeta(start)+".*?)^```").FindAllSubmatch(page, -1)
	if len(blocks) != 1 {
		t.Fatalf("docs/agents.md has %d %s blocks, and this test covers one", len(blocks), language)
	}
	return string(blocks[0][1])
}

func TestDocumentedConfiguration(t *testing.T) {
	var config struct {
		MCPServers map[string]struct{ Args []string }
	}
	must(t, json.Unmarshal([]byte(documented(t, "json", `{"mcpServers"`)), &config))
	goClient(t, config.MCPServers["gate"].Args...).run(t, "6 * 7").want(t, false, "42")
}

func TestDocumentedHook(t *testing.T) {
	var settings struct {
		Hooks map[string][]struct {
			Matcher string
			Hooks   []struct{ Command string }
		}
	}
	must(t, json.Unmarshal([]byte(documented(t, "json", `{"hooks"`)), &settings))
	hook := settings.Hooks["PreToolUse"][0]
	cmd := exec.Command(gatetest.Binary(t), strings.Fields(hook.Hooks[0].Command)[1:]...)
	cmd.Stdin = strings.NewReader(`{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "python -c 'def ('"}}`)
	out, _ := cmd.CombinedOutput()
	if !regexp.MustCompile(hook.Matcher).MatchString("Bash") || cmd.ProcessState.ExitCode() != 2 || !bytes.Contains(out, []byte("syntax-error")) {
		t.Errorf("exit code %d: %s", cmd.ProcessState.ExitCode(), out)
	}
}

func TestDocumentedGoIsFromARunnableExample(t *testing.T) {
	examples, err := os.ReadFile(filepath.Join(gatetest.Root(t), "gate", "example_run_test.go"))
	must(t, err)
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	if !strings.Contains(words(string(examples)), words(documented(t, "go", ""))) {
		t.Error("the Go block of docs/agents.md is not in gate/example_run_test.go")
	}
}

func TestDocumentedREPLSession(t *testing.T) {
	command, want, _ := strings.Cut(strings.TrimPrefix(documented(t, "console", ""), "$ "), "\n")
	cmd := exec.Command("sh", "-c", command)
	cmd.Dir = t.TempDir()
	cmd.Env = append(os.Environ(), "PATH="+filepath.Dir(gatetest.Binary(t))+":"+os.Getenv("PATH"))
	got, err := cmd.Output()
	if err != nil || string(got) != want {
		t.Errorf("%v: got\n%s\nwant\n%s", err, got, want)
	}
}
