"""The options and the life of the gate process."""

import asyncio
import gc
import inspect
import json
import os
import re
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

from support import BINARY, DENIED, SLEEP, Case, alive, children, descendants

from gate_client import AsyncGate, Gate, GateError


class Options(Case):
    def test_every_flag_is_a_keyword(self):
        usage = subprocess.check_output([BINARY, "rpc", "--help"], text=True)
        flags = {name.replace("-", "_") for name in re.findall(r"^ +--([a-z-]+)", usage, re.MULTILINE)}
        keywords = set(inspect.signature(Gate).parameters) - {
            "url",
            "token",
            "ssl_context",
            "binary",
            "tools",
        }
        self.assertEqual(keywords, flags)

    def test_policy_options(self):
        gate = self.gate(allow=["subprocess"], forbid_import="csv")
        self.assertNotEqual(gate.check("import subprocess\nsubprocess.run(['true'])").verdict, "deny")
        self.assertEqual(gate.check("import csv").verdict, "deny")

    def test_prelude_is_trusted_but_its_names_are_judged(self):
        gate = self.gate(prelude="import os as o\nbase = eval('4' + str(o.sep.count('x')))")
        self.assertEqual(gate.run("base + more", prelude="more = 2").value, 42)
        self.assertEqual(gate.run("o.system('true')").verdict, "deny")
        self.assertEqual(gate.check("o.system('true')").verdict, "deny")
        with gate.repl(prelude="more = 3") as repl:
            self.assertEqual(repl.run("base + more").value, 43)

    def test_env_reaches_the_code_but_not_the_command_line(self):
        gate = self.gate(env={"COLOUR": "deep,teal"})
        self.assertEqual(gate.run("import os\nos.environ['COLOUR']").value, "deep,teal")
        (pid,) = children(os.getpid())
        with open(f"/proc/{pid}/cmdline") as file:
            self.assertNotIn("teal", file.read())

    def test_preload(self):
        code = "import sys\n'colorsys' in sys.modules"
        self.assertIs(self.gate(preload=["colorsys"]).run(code).value, True)
        self.assertIs(self.gate().run(code).value, False)

    def test_audit(self):
        log = self.folder() / "audit.jsonl"
        self.gate(audit=log).run(DENIED)
        self.assertEqual(json.loads(log.read_text().splitlines()[0])["verdict"], "deny")

    def test_bad_options_name_the_cause_and_leave_no_child(self):
        for options, cause in [
            ({"memory": "lots"}, "not a size"),
            ({"profile": "strickt"}, "strickt"),
            ({"preload": "no_such_module"}, "no_such_module"),
        ]:
            with self.subTest(cause), self.assertRaisesRegex(GateError, cause):
                self.gate(**options)
        self.assertEqual(children(os.getpid()), set())

    def test_bad_option_under_asyncio(self):
        with self.assertRaisesRegex(GateError, "not a size"):
            asyncio.run(AsyncGate(memory="lots").check("1"))

    def test_missing_interpreter_raises(self):
        with self.assertRaisesRegex(GateError, "no-such-python"):
            self.gate(python="no-such-python").run("1")

    def test_passed_over_configuration_is_logged(self):
        workspace = self.folder()
        (workspace / "gate.toml").write_text('allow = ["subprocess"]\n')
        with self.assertLogs("gate_client") as logs:
            gate = self.gate(workspace=workspace)
        self.assertIn("gate.toml", logs.output[0])
        self.assertEqual(gate.check(DENIED).verdict, "deny")

    def test_finding_the_binary(self):
        folder = self.folder()
        with mock.patch.dict(os.environ, GATE_BINARY="", PATH=str(folder)):
            with self.assertRaisesRegex(GateError, "not on PATH"):
                Gate()
            (folder / "gate").symlink_to(BINARY)
            self.assertEqual(Gate().check("1").verdict, "allow")
            os.environ["GATE_BINARY"] = str(folder / "missing")
            with self.assertRaisesRegex(GateError, "GATE_BINARY names"):
                Gate()

    def test_another_program_is_not_taken_for_gate(self):
        with self.assertRaisesRegex(GateError, "does not answer as gate"):
            Gate(binary="echo")


class Life(Case):
    def test_checks_start_no_process(self):
        gate = self.gate()
        before = descendants(os.getpid())
        for _ in range(5):
            gate.check("1")
        self.assertEqual((len(before), descendants(os.getpid())), (1, before))

    def test_a_forgotten_gate_closes_itself(self):
        with Gate(workspace=self.folder()).repl() as repl:
            gc.collect()
            self.assertEqual(repl.run("1").value, 1)
        del repl
        gc.collect()
        self.assertEqual(descendants(os.getpid()), set())

    def test_close_ends_a_running_step(self):
        gate = self.gate(timeout=120)
        with ThreadPoolExecutor() as pool:
            step = pool.submit(gate.repl().run, SLEEP)
            self.until(gate.list_files)
            started = descendants(os.getpid())
            gate.close()
            self.assertEqual(alive(started), set())
            self.assertTrue(step.exception() or not step.result().ok)

    def test_death_of_gate_raises_and_the_next_call_recovers(self):
        gate = self.gate(timeout=120)
        repl = gate.repl()
        with ThreadPoolExecutor() as pool:
            step = pool.submit(repl.run, SLEEP)
            self.until(gate.list_files)
            started = descendants(os.getpid())
            os.kill(children(os.getpid()).pop(), signal.SIGKILL)
            self.assertRaisesRegex(GateError, "signal 9", step.result)
        self.until(lambda: not alive(started))
        self.assertEqual(gate.run("1").value, 1)
        self.assertRaisesRegex(GateError, "has ended", repl.run, "1")

    def start_sleeping_client(self, before="", after=""):
        folder = self.folder()
        code = (
            "import os, signal, time, gate_client\nsignal.signal(signal.SIGINT, signal.default_int_handler)\n"
            f"gate = gate_client.Gate(timeout=120, pool_size=0)\n{before}\n"
            f"try:\n    gate.run({SLEEP!r})\nexcept KeyboardInterrupt:\n    {after or 'pass'}"
        )
        program = self.python(code, cwd=folder, start_new_session=True)
        self.until((folder / "started").exists)
        return program

    def test_killed_client_leaves_nothing_even_if_it_has_forked(self):
        program = self.start_sleeping_client(
            "if os.fork() == 0:\n    print(os.getpid(), flush=True)\n    time.sleep(100)\n    os._exit(0)"
        )
        fork = int(program.stdout.readline())
        self.addCleanup(os.kill, fork, signal.SIGKILL)
        started = descendants(program.pid) - {fork}
        self.assertGreater(len(started), 1)
        program.kill()
        self.until(lambda: not alive(started))

    def test_ctrl_c_cancels_only_the_waiting_call(self):
        program = self.start_sleeping_client(
            after="print(gate.run('6 * 7').value, flush=True); time.sleep(100)"
        )
        gate = children(program.pid)
        os.killpg(program.pid, signal.SIGINT)
        self.assertEqual(program.stdout.readline(), "42\n")
        self.until(lambda: descendants(program.pid) == gate)

    def test_exit_without_close_is_clean(self):
        code = "import gate_client\nr = gate_client.Gate().repl()\nr.run('1')\nprint(flush=True)\ninput()"
        environment = {**os.environ, "PYTHONDEVMODE": "1"}
        program = self.python(
            code, cwd=self.folder(), stdin=subprocess.PIPE, stderr=subprocess.STDOUT, env=environment
        )
        self.assertEqual(program.stdout.readline(), "\n")
        started = descendants(program.pid)
        program.stdin.write("\n")
        program.stdin.flush()
        self.assertEqual((program.stdout.read(), program.wait(), alive(started)), ("", 0, set()))

    def test_forks_use_processes_of_their_own(self):
        code = """
import multiprocessing, gate_client
gate = gate_client.Gate()
repl = gate.repl()
repl.run('x = 5')
def work(n):
    return gate.run(f'{n} * 2').value
with multiprocessing.get_context('fork').Pool(2) as pool:
    print(pool.map(work, range(4)), repl.run('x').value)
"""
        program = self.python(code, cwd=self.folder(), stderr=subprocess.DEVNULL)
        self.assertEqual(program.stdout.read(), "[0, 2, 4, 6] 5\n")
