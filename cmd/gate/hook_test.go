//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gate/gate/cmd/gate/internal/gatetest"
)

// The hook only reads these commands. Nothing here runs them.
const (
	harm    = `import shutil; shutil.rmtree("/etc")`
	harmful = "destructive-delete"
	silent  = ""
)

type input = map[string]any

func hookProject(t *testing.T) string {
	folder := t.TempDir()
	for name, text := range map[string]string{
		"bad.py": harm + "\nx = 1\n", "good.py": "import shutil\r\nx = 1\r\n", "sub/deep.py": harm, "uses.py": "import bad",
		"settings.py": `ROOT = "/etc"`, "tool": "#!/usr/bin/env python3\n" + harm, "pkg/__main__.py": harm, "broken.py": "def (\nclass (\n",
		"waived.py": harm + "  # gate: ignore[destructive-delete] needed", "gate.toml": "[rules]\ndestructive-delete = 'off'\n",
		"excluding.toml": "exclude = ['sub']", "notes.txt": "x",
		"n.ipynb": `{"cells": [{"id": "a", "cell_type": "code", "source": "import shutil"}, {"id": "b", "cell_type": "markdown", "source": ""}]}`,
	} {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

// wantHook requires silence, or else a block whose reason has the text.
func wantHook(t *testing.T, event []byte, reason string, flags ...string) {
	t.Helper()
	cmd := exec.Command(gatetest.Binary(t), append([]string{"hook"}, flags...)...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr, cmd.Dir = bytes.NewReader(event), &stderr, t.TempDir()
	stdout, _ := cmd.Output()
	code := cmd.ProcessState.ExitCode()
	if len(stdout) > 0 || reason == silent && (code != 0 || stderr.Len() > 0) || reason != silent && (code != 2 || !strings.Contains(stderr.String(), reason)) {
		t.Errorf("%.400s\nexit code %d, want the reason %q:\n%s%s", event, code, reason, stdout, &stderr)
	}
}

func toolEvent(folder, tool string, in input) []byte {
	event, _ := json.Marshal(input{"tool_name": tool, "tool_input": in, "cwd": folder, "hook_event_name": "PreToolUse"})
	return event
}

func TestHookFindsPythonInShellCommands(t *testing.T) {
	folder := hookProject(t)
	for reason, commands := range map[string][]string{
		harmful: {
			"python bad.py", "python3.12 -u -W ignore bad.py --flag", ".venv/bin/python sub/*.py", "cd sub && python deep.py", "python uses.py",
			"PYTHONPATH=lib:sub python -m deep", "export PYTHONPATH=$PYTHONPATH:sub; python -c 'import deep'", "env PYTHONPATH=sub uv run python -m deep",
			"cd sub && cd - && python bad.py", "pushd sub; popd; python bad.py", "pixi run python bad.py",
			"pdm run bad.py", "torchrun --nproc_per_node 2 bad.py", "accelerate launch bad.py",
			"python -c 'HARM'", "python -Sc'HARM'", `python -c $'import shutil\nshutil.rmtree("/etc")'`, "python - <<'EOF'\nHARM\nEOF", "python <<< 'HARM'",
			"python < bad.py", "sudo python < bad.py", "echo 'HARM' | python", "cat bad.py | sudo python -", "cat <<EOF | python\nHARM\nEOF",
			"uv run bad.py", "uv run --with rich python bad.py", "uv -q run --directory sub deep.py", "uv run --script tool", "uv run -m pkg", "uv run - <<EOF\nHARM\nEOF",
			"python -m pkg", "python -m sub.deep", "python pkg", "python -m cProfile -o out bad.py", "./tool", "./bad.py", "$PYTHON bad.py", "python \"$(pwd)/bad.py\"",
			"A=1 timeout 5 env B=2 python bad.py", `bash -lc "python bad.py"`, "x=$(python bad.py)", "if true; then python bad.py; fi", "python waived.py",
			"cat > new.py <<'EOF'\nHARM\nEOF", "echo 'HARM' >> good.py", "printf '%s\\n' 'HARM' | tee new.py", "cp bad.py good.py && python good.py",
			"echo 'HARM' > s.txt; python s.txt", "python - <<EOF\nn = $COUNT\nHARM\nEOF",
			"apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: new.py\n+HARM\n*** End Patch\nEOF",
		},
		"syntax-error":           {"python broken.py"},
		"another program prints": {"base64 -d code.txt | python"},
		"until the shell has":    {`python -c "$(cat bad.py)"`},
		"Name the script":        {`for f in *.py; do python "$f"; done`},
		"too long or too odd":    {"python bad.py )"},
		"run it in the next": {
			"generate > good.py && python good.py", "tar xf a.tar; python fresh.py", "curl -so good.py $URL && python good.py",
			"sed -Ei 's/x/y/' bad.py && python bad.py", "perl -pi -e s/x/y/ good.py; python good.py", "cp $FILE good.py && python good.py",
		},
		silent: {
			"", "ls -la", "rm -rf build", "echo python bad.py", "cat bad.py", "git commit -m 'python bad.py'", "grep -c rmtree bad.py", "ruff check bad.py", "ls )",
			"python good.py bad.py", "python -V", "python --version", "which python", "python", "python missing.py", "python -m pip list", "python -m py_compile bad.py",
			"cat notes.txt | python -m json.tool", `python -c "print($N, '$(date)')"`, "python -c 'import subprocess; subprocess.run([\"ls\"])'",
			"cat > notes.md <<'EOF'\nHARM\nEOF", "echo 'if x:' >> good.py; echo '    pass' >> good.py", "python good.py 2> bad.py", "cp bad.py copy.py",
			"cat > new.py <<'EOF'\nprint(1)\nEOF\npython new.py", "uv run pytest", "uv run ruff check bad.py", "$EDITOR notes.txt", "cd $SOMEWHERE && python -c 'print(1)'",
			"cd sub && ls && cd - && python good.py", "PYTHONPATH=sub true; python -m deep", "sed -n 1p good.py; python good.py", "sed -i s/x/y/ bad.py",
		},
	} {
		for _, command := range commands {
			wantHook(t, toolEvent(folder, "Bash", input{"command": strings.ReplaceAll(command, "HARM", harm)}), reason)
		}
	}
}

func TestHookJudgesFilesAsTheyWillBe(t *testing.T) {
	folder := hookProject(t)
	in := func(name string) string { return filepath.Join(folder, name) }
	edit := func(name, old, with string) input {
		return input{"file_path": in(name), "old_string": old, "new_string": with}
	}
	const call = `shutil.rmtree("/etc")`
	for _, c := range []struct {
		tool   string
		in     input
		reason string
	}{
		{"Write", input{"file_path": in("new/a.py"), "content": harm}, "new/a.py:1:16: deny " + harmful},
		{"Write", input{"file_path": in("m.py"), "content": "import shutil, settings\nshutil.rmtree(settings.ROOT)"}, harmful},
		{"Write", input{"file_path": in("script"), "content": "#!/usr/bin/python3\n" + harm}, harmful},
		{"Write", input{"file_path": in("a.py"), "content": ""}, silent},
		{"Write", input{"file_path": in("a.md"), "content": "```python\n" + harm + "\n```"}, silent},
		{"Edit", edit("good.py", "shutil\nx = 1", "shutil\n"+call), harmful},
		{"Edit", edit("absent.py", "", harm), harmful},
		{"Edit", edit("bad.py", "x = 1", "x = 2"), silent},
		{"Edit", edit("bad.py", "x = 1", call), "bad.py:2:1"},
		{"Edit", edit("broken.py", "def (", "pass"), silent},
		{"Edit", edit("good.py", "x = 1", "x = ("), "syntax-error"},
		{"Edit", edit("good.py", "not there", call), silent},
		{"MultiEdit", input{"file_path": in("good.py"), "edits": []input{edit("", "x = 1", "y"), edit("", "y", call)}}, harmful},
		{"NotebookEdit", input{"notebook_path": in("n.ipynb"), "cell_id": "b", "new_source": call, "edit_mode": "insert", "cell_type": "code"}, "n.ipynb:cell 3:1:1"},
		{"NotebookEdit", input{"notebook_path": in("n.ipynb"), "cell_id": "b", "new_source": call}, silent},
		{"apply_patch", input{"command": "*** Begin Patch\n*** Update File: good.py\n@@ import shutil\n-x = 1\n+" + call + "\n*** End Patch\n"}, "good.py:2:1"},
		{"apply_patch", input{"command": "*** Begin Patch\n*** Update File: bad.py\n@@\n-x = 1\n+x = 2\n*** Delete File: good.py\n*** End Patch\n"}, silent},
		{"Read", input{"file_path": in("bad.py")}, silent},
		{"mcp__x__y", input{"command": 7}, silent},
		{"Bash", input{"command": 7}, "tool_input"},
	} {
		wantHook(t, toolEvent(folder, c.tool, c.in), c.reason)
	}
}

func TestHookObeysOnlyWhatIsNamed(t *testing.T) {
	folder := hookProject(t)
	command := func(text string) []byte { return toolEvent(folder, "Bash", input{"command": text}) }
	wantHook(t, command("python bad.py"), silent, "--config", filepath.Join(folder, "gate.toml"))
	wantHook(t, command("python -c 'import sub.deep'"), silent, "--config", filepath.Join(folder, "excluding.toml"))
	wantHook(t, command("python good.py"), "absent.toml", "--config", "absent.toml")
	wantHook(t, command("ls"), silent, "--config", "absent.toml")
	wantHook(t, command(`python -c 'import os; os.system("ls")'`), "process-spawn", "--profile", "default")
	wantHook(t, command(`python -c 'import os; os.system(input())'`), "shell-injection", "--fail-on", "warn")
	wantHook(t, bytes.Replace(command("python bad.py"), []byte("PreToolUse"), []byte("PostToolUse"), 1), silent)
	wantHook(t, []byte("python bad.py"), "not a JSON event")
	wantHook(t, []byte("{}"), "hook_event_name")
}
