package judge

import (
	"strings"
	"testing"
)

func TestWaivers(t *testing.T) {
	j := judgeWith(t, Options{})
	expand := strings.NewReplacer("WAIVER", "# gate: ignore[process-spawn] reviewed", "SPAWN", "os.system('true')")
	const denied = "2 deny process-spawn"
	for _, test := range []struct {
		code, want    string
		waived, stale int
	}{
		{"SPAWN  WAIVER", "", 1, 0},
		{"SPAWN  WAIVER\nSPAWN", "3 deny process-spawn", 1, 0},
		{"SPAWN; SPAWN  WAIVER", "", 2, 0},
		{"x = [  WAIVER\n  SPAWN,\n]", "", 1, 0},
		{"x = [\n  SPAWN,\n]  WAIVER", "", 1, 0},
		{"x = [\n  SPAWN,\n  WAIVER\n]", "", 1, 0},
		{"x = 1 + \\\r\n  SPAWN  WAIVER\r", "", 1, 0},
		{"WAIVER\n# More words.\nx = [\n  SPAWN]\nSPAWN", "6 deny process-spawn", 1, 0},
		{"if x:\n  WAIVER\n  SPAWN", "", 1, 0},
		{"if (\n  SPAWN\n):  WAIVER\n  SPAWN", "5 deny process-spawn", 1, 0},
		{"@d(\n  SPAWN)  WAIVER\ndef f(a=SPAWN): pass", "4 deny process-spawn", 1, 0},
		{"def f(\n  a=SPAWN,  # a: b\n):  WAIVER\n  pass", "", 1, 0},
		{"SPAWN  # noqa: S605  WAIVER", "", 1, 0},
		{"SPAWN  #gate:ignore[process-spawn]: see #12", "", 1, 0},
		{"os.system(os.getppid())  # gate: ignore[parent-process, process-spawn] reviewed", "", 2, 0},
		{"while True:  # gate: ignore[endless-loop] a server\n  pass", "", 1, 0},

		{"def f():  WAIVER\n  SPAWN", "2 warn stale-waiver, 3 deny process-spawn", 0, 1},
		{"try:  WAIVER\n  SPAWN\nexcept E:\n  pass", "2 warn stale-waiver, 3 deny process-spawn", 0, 1},
		{"x = 1  WAIVER\nSPAWN", "2 warn stale-waiver, 3 deny process-spawn", 0, 1},
		{"WAIVER\n\nSPAWN", "2 warn stale-waiver, 4 deny process-spawn", 0, 1},
		{"SPAWN\nWAIVER", denied + ", 3 warn stale-waiver", 0, 1},
		{"SPAWN; x = '  WAIVER'", denied, 0, 0},
		{"SPAWN; x = '''\nWAIVER\n'''", denied, 0, 0},
		{"SPAWN  # gate: ignore[process-spawn]", denied + ", 2 warn stale-waiver", 0, 1},
		{"SPAWN  # gate: ignore[process-spawn] -- # noqa", denied + ", 2 warn stale-waiver", 0, 1},
		{"SPAWN  # gate: ignore reviewed", denied + ", 2 warn stale-waiver", 0, 1},
		{"SPAWN  # gate: ignore[process-spwan] reviewed", denied + ", 2 warn stale-waiver", 0, 1},
		{"SPAWN  # gate: ignore[process-spawn, network] reviewed", "2 warn stale-waiver", 1, 1},
		{"x = 1  # gate: ignore[stale-waiver] reviewed", "2 warn stale-waiver", 0, 1},
		{"SPAWN  # the gate: ignore it  # gate: ignored input", denied, 0, 0},
		{"x = = 1  # gate: ignore[syntax-error] reviewed", "2 deny syntax-error", 0, 0},
	} {
		code := "import os\n" + expand.Replace(test.code) + "\n"
		file := checked(t, j, Source{Code: []byte(code), Waivers: true}).Files[0]
		if got := outline(file); got != test.want || file.Waived != test.waived || file.StaleWaivers != test.stale {
			t.Errorf("%s got %q, %d waived, %d stale\nwant %+v", code, got, file.Waived, file.StaleWaivers, test)
		}
	}
}

func TestWaiversCountOnlyWhenAsked(t *testing.T) {
	code := "import os\nos.system('true')  # gate: ignore[process-spawn, network] reviewed\n"
	if got := outline(checked(t, judgeWith(t, Options{}), Source{Code: []byte(code)}).Files[0]); got != "2 deny process-spawn" {
		t.Errorf("got %q", got)
	}
}

func TestWaiversInDocuments(t *testing.T) {
	const waiver = "# gate: ignore[process-spawn] reviewed\n"
	j := judgeWith(t, Options{})
	notebook := notebookOf(t, "import os\nos.system('a')  "+waiver, "\nos.system('b')", waiver+"!ls\n")
	file := checked(t, j, Source{Path: "a.ipynb", Code: notebook, Waivers: true}).Files[0]
	if len(file.Findings) != 1 || file.Findings[0].Cell != 2 || file.Waived != 2 {
		t.Errorf("notebook: %+v", file)
	}
	notebook = notebookOf(t, "%%timeit\nimport os\nos.system('a')  "+waiver+"os.system('b')")
	if got := outline(checked(t, j, Source{Path: "a.ipynb", Code: notebook, Waivers: true}).Files[0]); got != "4 deny process-spawn" {
		t.Errorf("a cell magic: %s", got)
	}
	quoted := "> ```python\n> import os\n> " + waiver + "> os.system('a')\n> ```\n"
	if got := outline(checked(t, j, Source{Path: "a.md", Code: []byte(quoted), Waivers: true}).Files[0]); got != "" {
		t.Errorf("a quoted fence: %s", got)
	}
	markdown := "Text\n\n```python\nimport os\nos.system('a')  " + waiver + "```\n" + waiver + "```python\nos.system('b')\n```\n"
	file = checked(t, j, Source{Path: "a.md", Code: []byte(markdown), Waivers: true}).Files[0]
	if outline(file) != "9 deny process-spawn" || file.Waived != 1 {
		t.Errorf("Markdown: %+v", file)
	}
}
