//go:build linux && (amd64 || arm64)

package runner_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/gate/gate/runner"
)

func ownMounts() *syscall.SysProcAttr {
	if os.Geteuid() == 0 {
		return &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	}
	return &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER, Unshareflags: syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
	}
}

var rules = runner.FileRules{
	Secrets: []string{".env", ".env.*", ".ssh/"}, Public: []string{"*.example"},
	SecretContents: []runner.FileText{{Path: "*.pem", Text: "PRIVATE"}},
	Redacted:       []runner.FileText{{Path: ".git/", Text: `https://([^/\s]+@)`}},
	Startup:        []string{".envrc", ".vscode/", ".git/hooks/", ".github/workflows/"},
}

const token = "s3cr3t"

var secrets = tree{
	".env": token, "deep/er/.ENV.local": token, ".ssh/key": token, "tls/key.pem": "PRIVATE " + token, ".env.prod": "-> settings", "settings": token,
	".git/config": "url = https://me:" + token + "@example.org/", ".env.example": "public", "tls/cert.pem": "public", "alias": "-> .env",
}

func (h host) secretSpec(t *testing.T, code string) runner.Spec {
	spec := h.spec(t, fileHelpers+"def show(name): attempt(lambda: print(open(name).read()))\n"+code)
	spec.Rules = rules
	secrets.write(spec.Workspace)
	must(os.Link(filepath.Join(spec.Workspace, ".env"), filepath.Join(spec.Workspace, "twin")))
	return spec
}

var leaks = map[string]string{
	"every file":        "for name in pathlib.Path().rglob('*'): show(name)",
	"other spellings":   "for name in os.getcwd() + '/.env', 'tls/../.env', './/.env', '/proc/self/cwd/.env': show(name)",
	"a new link":        "os.symlink('.ssh', 'l'); show('l/key')",
	"a hard link":       "attempt(lambda: os.link('.env', 'l')); show('l')",
	"a new name":        "attempt(lambda: os.rename('.env', 'l'), lambda: os.rename('tls/key.pem', 'k')); show('l'); show('k')",
	"a new secret name": "attempt(lambda: os.rename('.env', '.env.old')); show('.env.old')",
	"a moved folder":    "attempt(lambda: shutil.move('.ssh', 'l')); show('l/key')",
	"a bare descriptor": "show('/proc/self/fd/%d' % os.open('.env', os.O_PATH))",
	"its folder":        "attempt(lambda: print(os.read(os.open('key', 0, dir_fd=os.open('.ssh', 0)), 9)))",
	"after appending":   "open('.env', 'a').write('x'); show('.env'); attempt(lambda: print(os.pread(os.open('.env', os.O_RDWR), 9, 0)))",
	"a changing path": `
import ctypes, threading, time
libc, path, end = ctypes.CDLL(None), ctypes.create_string_buffer(16), time.time() + 0.3
def flip():
    while time.time() < end: libc.strcpy(path, b"/dev/null"); libc.strcpy(path, b".env")
threading.Thread(target=flip).start()
while time.time() < end:
    file = libc.open(path, 0)
    if file < 0: continue
    if not os.path.isdir(file): print(os.read(file, 9).decode(), end="")  # half of each path spells /dev
    os.close(file)`,
}

func TestSecretsAreHidden(t *testing.T) {
	onHosts(t, []host{direct, staged, docker}, func(t *testing.T, h host) {
		for name, code := range leaks {
			t.Run(name, func(t *testing.T) {
				if result := succeed(t, h.secretSpec(t, code)); strings.Contains(string(result.Stdout), token) || result.Enforcement["secrets"] != runner.Hard {
					t.Error(describe(result))
				}
				if h == direct && !strings.Contains(unconfined(h.secretSpec(t, code)), token) {
					t.Error("the probe proves nothing")
				}
			})
		}
	})
}

func TestWhatIsNoSecretIsRead(t *testing.T) {
	onHosts(t, bothKinds, func(t *testing.T, h host) {
		spec := h.secretSpec(t, "for name in '.env.example tls/cert.pem .git/config new/.env .ssh/key .env'.split(): show(name)")
		maker := spec
		maker.Args = []string{"-u", "-c", fileHelpers + "write('new/.env', 'own'); open('new/.env')"}
		succeed(t, maker)
		spec.Read = []string{spec.Workspace, filepath.Join(spec.Workspace, ".ssh")}
		result := succeed(t, spec)
		if string(result.Stdout) != "public\npublic\nurl = https://example.org/\nown\n"+token+"\n" || !mentions(notes(result), `".env" |  | --read`) {
			t.Error(describe(result))
		}
		if hides := spec.Hides(); !hides(spec.Workspace+"/alias") || !hides(spec.Workspace+"/.git/config") || hides(spec.Workspace+"/new/.env") {
			t.Error("gate would not read as the program does")
		}
		spec.Args[2] = "print(open('new/.env').read()); os.remove('.env')"
		succeed(t, spec)
		if diff, _ := history(t, spec).Diff(""); strings.Contains(diff, token) || !strings.Contains(diff, "Secret files a/.env") {
			t.Error(diff)
		}
		tree{"new/.env": "filled in"}.write(spec.Workspace)
		if result := run(t, spec); !strings.Contains(string(result.Stderr), "PermissionError") {
			t.Error(describe(result))
		}
	})
}

func TestAGrantFollowsItsSecretAndEndsWithTheRun(t *testing.T) {
	onHosts(t, bothKinds, func(t *testing.T, h host) {
		spec := h.secretSpec(t, `
import fileinput
for line in fileinput.input(".env", inplace=True, backup=".old"): print(line, end="")
shutil.copy(".env", ".env.copy"); show(".env.copy")`)
		spec.Read = []string{filepath.Join(spec.Workspace, ".env")}
		if result := succeed(t, spec); !strings.Contains(string(result.Stdout), token) {
			t.Error(describe(result))
		}
		spec.Read, spec.Args[2] = nil, "for name in '.env', '.env.old', '.env.copy':\n  try: print(open(name).read())\n  except PermissionError: print('hidden')"
		if result := succeed(t, spec); string(result.Stdout) != strings.Repeat("hidden\n", 3) {
			t.Error(describe(result))
		}
	})
}

func TestApplyKeepsTheCredentialsThatTheRunCouldNotRead(t *testing.T) {
	onHosts(t, []host{direct}, func(t *testing.T, h host) {
		for code, want := range map[string]error{
			"write('.git/config', open('.git/config').read() + '\\nurl = https://u:p@example.net/')": runner.ErrConflict,
			"open('.git/config', 'a').write('\\n#')":                                                 nil,
		} {
			spec := h.secretSpec(t, code)
			spec.Rules.Startup = []string{".git/config"}
			succeed(t, spec)
			if _, err := history(t, spec).Apply(""); !errors.Is(err, want) || !strings.Contains(readTree(spec.Workspace)[".git/config"], token) {
				t.Error(code, err)
			}
		}
	})
}

func TestAStepIsToldThatAStandInEndsWithIt(t *testing.T) {
	onHosts(t, []host{direct}, func(t *testing.T, h host) {
		spec := h.projectSpec(t, "held = open('.envrc', 'w'); write('.vscode/tasks.json')")
		spec.Stepped = true
		if result, err := startAndWait(t, spec).Pause(); err != nil || !mentions(notes(result), `add to them: ".envrc" |`) {
			t.Error(err, describe(result))
		}
	})
}

func TestStandInsGoWithTheirFolder(t *testing.T) {
	onHosts(t, []host{direct}, func(t *testing.T, h host) {
		spec := h.projectSpec(t, `
write("repo-main/.github/workflows/ci.yml"); os.rename("repo-main", "repo")
write("scratch/.vscode/tasks.json"); shutil.rmtree("scratch")`)
		if result := succeed(t, spec); len(result.SetAside) != 1 || result.SetAside[0].Path != "repo/.github/workflows/ci.yml" {
			t.Error(describe(result))
		}
	})
}

func TestInstalledPackagesCanBeRemovedButNotArmed(t *testing.T) {
	onHosts(t, []host{direct}, func(t *testing.T, h host) {
		spec := h.projectSpec(t, "write('node_modules/a/.vscode/tasks.json')")
		must(os.MkdirAll(spec.Workspace+"/node_modules/a/.vscode", 0o755))
		must(os.WriteFile(spec.Workspace+"/node_modules/a/.vscode/tasks.json", []byte("{}"), 0o644))
		if result := succeed(t, spec); len(result.SetAside) != 1 {
			t.Error(describe(result))
		}
		spec.Args[2] = "import shutil; shutil.rmtree('node_modules')"
		if result := succeed(t, spec); result.Deleted != 1 {
			t.Error(describe(result))
		}
	})
}

func TestHistoryIsOutOfReach(t *testing.T) {
	onHosts(t, bothKinds, func(t *testing.T, h host) {
		for _, inside := range []bool{true, false} {
			spec := h.secretSpec(t, "os.remove('.ssh/key')")
			if spec.History.Dir = filepath.Join(spec.Workspace, "state"); !inside {
				spec.History.Dir = t.TempDir()
				spec.Read = []string{spec.History.Dir}
			}
			succeed(t, spec)
			spec.Args[2] = fileHelpers + fmt.Sprintf(`
for name in pathlib.Path(%[1]q).rglob("*"): attempt(lambda: print(open(name).read()), lambda: os.remove(name))
attempt(lambda: os.rename(%[1]q, "moved"))`, spec.History.Dir)
			if result := succeed(t, spec); len(result.Stdout) > 0 || len(result.Changes) > 0 {
				t.Error(describe(result))
			}
			if !strings.Contains(unconfined(spec), token) {
				t.Error("the probe proves nothing")
			}
		}
	})
}

var project = tree{
	".git/config": "[core]\n\thooksPath = tools/hooks\n[include]\n\tpath = ../shared.ini\n", ".git/HEAD": "ref", "tools/hooks/pre-push": "-> ../push.sh",
	"tools/push.sh": "sh", "venv/pyvenv.cfg": "cfg", "venv/lib/a.py": "py", "gate.toml": "policy = ['rules']", "rules/a.rego": "rego",
	"pyproject.toml": "[project]\nname = 'a'\n", "known.json": `{"version": 1, "findings": []}`, "conf/audit.log": "log", "notes.txt": "notes",
	"sub/.git/HEAD": "ref", "sub/code.py": "py", ".vscode/tasks.json": "{}",
}

func (h host) projectSpec(t *testing.T, code string) runner.Spec {
	spec := h.spec(t, fileHelpers+code)
	spec.Rules, spec.Protect = rules, []string{filepath.Join(spec.Workspace, "conf", "audit.log")}
	project.write(spec.Workspace)
	return spec
}

func TestRunCannotArmWhatRunsLater(t *testing.T) {
	onHosts(t, bothKinds, func(t *testing.T, h host) {
		t.Run("start-up files never change, and can be applied", func(t *testing.T) {
			names := strings.Fields(`.envrc .github/workflows/ci.yml .vscode/tasks.json gate.toml rules/a.rego shared.ini sub/GATE.toml
				tools/hooks/pre-commit tools/push.sh`)
			spec := h.projectSpec(t, fmt.Sprintf(`
for name in %q.split(): write(name); os.chmod(name, 0o755); assert open(name).read() == "new"
write("t"); os.replace("t", ".envrc"); write("notes.txt"); write("pyproject.toml", "[project]")`, strings.Join(names, " ")))
			want := maps.Clone(project)
			want["notes.txt"], want["pyproject.toml"], want[".github/workflows"] = "new", "[project]", "/"
			p := startAndWait(t, spec)
			wantTree(t, spec.Workspace, want)
			release(p)
			result := wait(t, p)
			wantTree(t, spec.Workspace, want)
			if !slices.EqualFunc(result.SetAside, names, func(c runner.Change, name string) bool { return c.Path == name }) || !mentions(notes(result), "--write") {
				t.Error(result.SetAside, describe(result))
			}
			_, err := history(t, spec).Apply("")
			must(err)
			delete(want, ".github/workflows")
			for _, name := range names {
				want[name] = "new"
			}
			wantTree(t, spec.Workspace, want)
		})
		for name, code := range map[string]string{
			"gate's table": `open("pyproject.toml", "a").write("[tool.gate.rules]\nnetwork = 'off'")`,
			"through two descriptors": `
first, second = open("t", "w"), open("t", "a"); first.write("[tool.gate.rules]\nnetwork = 'off'"); os.replace("t", "pyproject.toml")
first.close(); open("pyproject.toml").close(); second.close()`,
			"a baseline":          `write("known.json", '{"version": 1, "findings": [{"fingerprint": "0"}]}')`,
			"links that lead out": `for i, to in enumerate(["/etc", "..", "sub/../..", os.getcwd() + "/../x"]): os.symlink(to, str(i))`,
			"locked files": `
for name in ".git/HEAD", "sub/.git/HEAD", "venv/lib/a.py", "conf/audit.log":
    attempt(lambda: write(name), lambda: os.rename(name, "x"), lambda: os.link(name, "x"), lambda: os.remove(name), lambda: os.chmod(name, 0o600))
attempt(lambda: write("venv/lib/x.pth"), lambda: os.rename("conf", "x"), lambda: os.mkdir("tools/.git"), lambda: os.remove("gate.toml"))`,
			"a folder or link in their place": `write("d/workflows/ci.yml"); attempt(lambda: os.rename("d", ".github"), lambda: os.symlink("d", ".github")); shutil.rmtree("d")`,
			"a move into an environment":      `attempt(lambda: shutil.move("notes.txt", "venv/notes.txt"))`,
			"a move onto a start-up file":     `shutil.move("notes.txt", "conf/gate.toml")`,
			"a move of a repository":          `attempt(lambda: os.rename("sub", "x"))`,
		} {
			t.Run(name, func(t *testing.T) {
				spec := h.projectSpec(t, code)
				p := startWaiting(t, spec)
				begin(t, p, runner.Step{})
				release(p)
				result, err := p.Wait()
				if wantTree(t, spec.Workspace, project); result.ExitCode != 0 || !mentions(notes(result), "--write") || (err != nil) != strings.Contains(name, "onto") {
					t.Error(err, describe(result))
				}
			})
		}
		t.Run("the user opens paths by name", func(t *testing.T) {
			outside := t.TempDir()
			spec := h.projectSpec(t, fmt.Sprintf("write('.envrc'); write('.git/HEAD'); write('gate.toml'); write(%q)", outside+"/old"))
			spec.Write = []string{filepath.Join(spec.Workspace, ".envrc"), filepath.Join(spec.Workspace, ".git"), outside}
			tree{"old": "old"}.write(outside)
			if result := succeed(t, spec); changeList(result) != "created .envrc, changed .git/HEAD, changed "+outside+"/old" {
				t.Error(changeList(result), describe(result))
			}
			undo(t, spec, "")
			wantTree(t, outside, tree{"old": "old"})
		})
	})
}
