"""The container runtimes through every way in.

GATE_TEST_RUNTIME and GATE_TEST_IMAGE name what to run in. TestContainerRuntime, in Go, puts a stand-in for
Docker on PATH, and the guests of make test-runtimes have the real engines.
"""

import json
import os
import subprocess

from support import BINARY, DENIED, Case

RUNTIME, IMAGE = os.environ["GATE_TEST_RUNTIME"], os.environ["GATE_TEST_IMAGE"]
FLAGS = ["--runtime", RUNTIME, "--image", IMAGE, "--timeout", "200"]
INSIDE = "import os\ninside = os.path.exists('/.gate/gate')\nprint(inside)\ninside"

POOL = """
import multiprocessing, helper
if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(pool.map(helper.double, [int(input())]))
    open("old.txt", "w").write("new")
    raise SystemExit(3)
"""


class Containers(Case):
    def contained(self, **options):
        return self.gate(runtime=RUNTIME, image=IMAGE, timeout=200, **options)

    def test_a_script_runs_as_it_does_natively_and_is_undone(self):
        folder, log = self.folder(), self.folder() / "log"
        for name, text in {
            "main.py": POOL,
            "helper.py": "def double(n): return 2 * n",
            "old.txt": "old",
        }.items():
            (folder / name).write_text(text)
        command = [BINARY, "run", *FLAGS, "--audit", log, "main.py"]
        done = subprocess.run(command, cwd=folder, input="21\n", capture_output=True, text=True, check=False)
        self.assertEqual((done.returncode, done.stdout), (3, "[42]\n"), done.stderr)
        self.assertEqual((folder / "old.txt").read_text(), "new")
        self.assertEqual(json.loads(log.read_text().splitlines()[-1])["exit_code"], 3)
        subprocess.run([BINARY, "undo"], cwd=folder, capture_output=True, check=True)
        self.assertEqual((folder / "old.txt").read_text(), "old")

    def test_a_repl_has_state_tools_verdicts_and_no_secrets(self):
        folder = self.folder()
        (folder / ".env").write_text("KEY=1")
        with self.contained(workspace=folder, tools={"add": lambda a, b: a + b}).repl() as repl:
            self.assertIs(repl.run(INSIDE).value, True)
            self.assertEqual(
                repl.run("n = add(40, 2)\nlen('x' * 3_000_000 + add('y' * 3_000_000, ''))").value, 6_000_000
            )
            (folder / "later.txt").write_text("later")
            self.assertEqual(repl.run("os.listdir()").value, ["later.txt"])
            self.assertEqual(repl.run(DENIED).verdict, "deny")
            hidden = repl.run(
                "import typing\ndef f(x: \"__import__('ctypes').CDLL(None)\"): pass\ntyping.get_type_hints(f)"
            )
            self.assertEqual(hidden.verdict, "deny")
            self.assertEqual(repl.run("import time\ntime.sleep(n)", timeout=3).status, "timeout")
            self.assertEqual(repl.run("n").value, 42)

    def test_a_server_runs_its_users_code_there(self):
        client = self.gate(workspace=None, **self.serve(*FLAGS, "--pool-size", "0"))
        self.assertIs(client.run(INSIDE).value, True)

    def test_mcp_runs_its_steps_there(self):
        hello = {
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "t", "version": "1"},
        }
        requests = [
            ("initialize", hello),
            ("tools/call", {"name": "run_python", "arguments": {"code": INSIDE}}),
        ]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([BINARY, "mcp", *FLAGS], text=True, cwd=self.folder(), **pipes) as server:
            for number, (method, params) in enumerate(requests):
                request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
                print(json.dumps(request), file=server.stdin, flush=True)
                answer = json.loads(server.stdout.readline())
        self.assertRegex(answer["result"]["content"][0]["text"], "True")
