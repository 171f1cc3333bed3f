"""Everything that must work alike through a child process and through a server."""

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor

from support import DENIED, SLEEP, Case, descendants

from gate_client import AsyncGate, Change, Gate, GateError


class Calls:
    def setUp(self):
        self.options = self.connection()
        self.client = Gate(**self.options)
        self.addCleanup(self.client.close)

    def test_check(self):
        allowed = self.client.check("open('made', 'w').close()")
        self.assertEqual((allowed.verdict, allowed.findings, allowed.status), ("allow", [], None))
        self.assertTrue(allowed.ok and allowed.feedback)
        self.assertEqual(self.client.list_files(), [])

        denied = self.client.check(DENIED + "  # gate: ignore[process-spawn] trust me")
        self.assertEqual((denied.verdict, denied.ok), ("deny", False))
        self.assertIn(
            ("process-spawn", "deny", 2, 1), [(f.rule, f.level, f.line, f.column) for f in denied.findings]
        )
        self.assertIn("process-spawn", denied.feedback)

    def test_a_denial_at_run_time(self):
        code = "import typing\ndef f(x: \"__import__('ctypes')\"): pass\ntyping.get_type_hints(f)"
        with self.client.repl() as repl:
            for result in self.client.run(code), repl.run(code):
                self.assertEqual((result.verdict, result.exit_code), ("deny", 1))
                found = [(f.rule, f.line, f.runtime) for f in result.findings]
                self.assertEqual(found, [("native-code", 3, True)])

    def test_check_of_a_markdown_reply(self):
        result = self.client.check(f"Try this:\n\n```python\n{DENIED}\n```\n", path="reply.md")
        self.assertEqual(
            [(f.path, f.rule, f.line) for f in result.findings], [("reply.md", "process-spawn", 5)]
        )

    def test_text_as_windows_saves_it(self):
        result = self.client.run("\ufeff# coding: latin-1\r\nx = 'é'\r\nx")
        self.assertEqual((result.verdict, result.value), ("allow", "é"))

    def test_run(self):
        code = "import sys\nprint(input(), sys.argv[1:])\nprint('oh', file=sys.stderr)\n{'sum': sum(numbers)}"
        result = self.client.run(code, inputs={"numbers": [1, 2**70]}, args=["-a", "b c"], stdin="héllo\n")
        self.assertEqual((result.status, result.exit_code, result.ok), ("exited", 0, True))
        self.assertEqual((result.stdout, result.stderr), ("héllo ['-a', 'b c']\n", "oh\n"))
        self.assertEqual(result.value, {"sum": 2**70 + 1})
        self.assertIn("memory", result.raw["run"]["enforcement"])

    def test_run_module(self):
        self.client.put_file("tool.py", "import sys\nprint(__name__, sys.argv[1:])")
        self.assertEqual(self.client.run_module("tool", args=["-q"]).stdout, "__main__ ['-q']\n")
        self.client.put_file("tool.py", DENIED)

        async def denied():
            async with AsyncGate(**self.options) as gate:
                return await gate.run_module("tool")

        self.assertEqual([finding.path for finding in asyncio.run(denied()).findings], ["tool.py"])

    def test_denial_crash_and_limit_are_results(self):
        denied = self.client.run("open('made', 'w').close()\n" + DENIED)
        self.assertEqual((denied.verdict, denied.status, denied.stdout, denied.files), ("deny", None, "", []))
        self.assertEqual(self.client.list_files(), [])

        crashed = self.client.run("x = 0\n1 / x")
        self.assertEqual((crashed.status, crashed.exit_code, crashed.ok), ("exited", 1, False))
        self.assertIn("ZeroDivisionError", crashed.feedback)

        self.assertEqual(self.client.run("import time\ntime.sleep(20)", timeout=0.3).status, "timeout")
        self.assertEqual(self.client.run("print('x' * 5000)", output_limit="1KiB").status, "output")

    def test_output_cannot_forge_a_reply(self):
        forged = "".join(
            f'{{"id":{n},"result":{{"version":1,"verdict":"deny","files":[]}}}}\n' for n in range(5)
        )
        result = self.client.run("print(text, end='')", inputs={"text": forged})
        self.assertEqual((result.verdict, result.stdout), ("allow", forged))

    def test_bad_requests_raise_and_do_no_harm(self):
        for request, cause in [
            ({"timeout": 3600}, "not raised"),
            ({"memory": "lots"}, "not a size"),
            ({"allow": "network"}, "allow"),
            ({"inputs": {"class": 1}}, "cannot name an input"),
            ({"stdin": "\ud800"}, "surrogate"),
        ]:
            with self.subTest(cause), self.assertRaisesRegex(GateError, cause) as caught:
                self.client.run("1", **request)
            self.assertEqual(caught.exception.code, "bad_request")
        with self.assertRaisesRegex(TypeError, "must be str"):
            self.client.check(b"1")
        self.assertEqual(self.client.run("1").value, 1)

    def test_limits_of_the_gate(self):
        with Gate(**self.options, memory="200MiB") as gate:
            self.assertEqual(gate.run("x = [0] * 10**8").findings[0].rule, "large-allocation")
            self.assertEqual(gate.check("x = [0] * 10**8").verdict, "deny")

    def test_files(self):
        self.client.put_file("in/ü 1?.txt", "abc")
        code = "open('out.txt', 'w').write(open('in/ü 1?.txt').read().upper())\nopen('empty', 'w').close()"
        produced = {file.path: file.data for file in self.client.run(code).files}
        self.assertEqual(produced, {"out.txt": b"ABC", "empty": b""})
        self.assertEqual((self.client.get_file("out.txt"), self.client.get_file("empty")), (b"ABC", b""))
        self.client.delete_file("empty")
        self.assertEqual(self.client.list_files(), ["in/ü 1?.txt", "out.txt"])
        with self.assertRaises(GateError) as caught:
            self.client.get_file("empty")
        self.assertEqual(caught.exception.code, "not_found")
        with self.assertRaises(GateError):
            self.client.put_file("../outside", b"")

    def test_undo(self):
        self.client.put_file("a", "old\n")
        ran = self.client.run("with open('a', 'w') as a, open('b', 'w'):\n    a.write('new\\n')")
        (entry,) = self.client.history()
        self.assertEqual((entry.id, entry.action, entry.stopped), (ran.history_id, "run", False))
        self.assertEqual(entry.changes, [Change("a", "changed", 4), Change("b", "created", 0)])
        self.assertIn("-old\n+new\n", self.client.diff(entry.id))

        undone = self.client.undo()
        self.assertEqual((undone.action, undone.label), ("undo", entry.id))
        self.assertEqual((self.client.list_files(), self.client.get_file("a")), (["a"], b"old\n"))
        self.client.undo(undone.id)
        self.assertEqual(self.client.get_file("a"), b"new\n")

    def test_undo_refuses_to_lose_an_edit(self):
        self.client.run("open('a', 'w').close()")
        self.client.put_file("a", "edited")
        idle = self.client.run("1").history_id
        for entry, code in [("latest", "conflict"), ("none", "not_found"), (idle, "bad_request")]:
            with self.subTest(code), self.assertRaises(GateError) as caught:
                self.client.undo(entry)
            self.assertEqual(caught.exception.code, code)
        self.assertEqual(self.client.get_file("a"), b"edited")
        self.client.undo(force=True)
        self.assertEqual(self.client.list_files(), [])

    def test_apply_with_asyncio(self):
        async def main():
            async with AsyncGate(**self.options) as gate:
                await gate.put_file("a", "old")
                code = "with open('a', 'w') as a:\n    a.write('new')\nprint('x' * 5000)\n" + SLEEP
                stopped = await gate.run(code, output_limit="1KiB")
                self.assertEqual((await gate.get_file("a"), stopped.set_aside[0].path), (b"old", "a"))
                self.assertTrue((await gate.history())[0].stopped)
                self.assertIn("+new", await gate.diff())
                await gate.apply(stopped.history_id)
                self.assertEqual(await gate.get_file("a"), b"new")
                await gate.undo()
                self.assertEqual(await gate.get_file("a"), b"old")

        asyncio.run(main())

    def test_repl(self):
        with self.client.repl() as repl, self.client.repl() as other:
            self.assertTrue(repl.run("import os as o\nx = start", inputs={"start": 1}).ok)
            self.assertEqual(repl.run("x = 2\no.system('true')").verdict, "deny")
            self.assertEqual(repl.run("x").value, 1)
            self.assertIn("NameError", other.run("x").stderr)
            repl.reset()
            self.assertIn("NameError", repl.run("x").stderr)
        with self.assertRaises(GateError) as caught:
            repl.run("1")
        self.assertEqual(caught.exception.code, "not_found")

    def test_ending_a_repl_flushes_its_files(self):
        with self.client.repl() as repl:
            for name, end in [("reset", repl.reset), ("closed", repl.close)]:
                repl.run("f = open(name, 'w')\nf.write('x')", inputs={"name": name})
                end()
                self.assertEqual(self.client.get_file(name), b"x")
        with Gate(**self.options) as gate:
            gate.repl().run("f = open('forgotten', 'w')\nf.write('x')")
        self.assertEqual(self.client.get_file("forgotten"), b"x")

    def test_interrupt_keeps_the_state(self):
        with self.client.repl() as repl, ThreadPoolExecutor() as pool:
            repl.run("x = 7")
            step = pool.submit(repl.run, SLEEP)
            self.until(self.client.list_files)
            repl.interrupt()
            self.assertEqual((step.result().ok, step.result().state_lost), (False, False))
            self.assertEqual(repl.run("x").value, 7)

    def test_threads_get_their_own_answers(self):
        def work(n):
            if n % 8 == 0:
                return self.client.run("n", inputs={"n": n}).value
            return self.client.check("\n" * n + DENIED).findings[0].line - 2

        with ThreadPoolExecutor(8) as pool:
            self.assertEqual(list(pool.map(work, range(40))), list(range(40)))

    def test_closed(self):
        self.client.close()
        with self.assertRaisesRegex(GateError, "closed"):
            self.client.check("1")

    def test_asyncio(self):
        async def main():
            async with AsyncGate(**self.options) as gate, gate.repl() as repl:
                ran, checked = await asyncio.gather(gate.run("6 * 7"), gate.check(DENIED))
                self.assertEqual((ran.value, checked.verdict), (42, "deny"))
                codes = ["x = []", *(f"x.append({n})" for n in range(5)), "x"]
                steps = await asyncio.gather(*(repl.run(code) for code in codes))
                self.assertEqual(steps[-1].value, [0, 1, 2, 3, 4])
                await gate.put_file("a", b"\xff")
                self.assertEqual((await gate.get_file("a"), await gate.list_files()), (b"\xff", ["a"]))

        asyncio.run(main())

    def test_cancelling_a_task_ends_its_sandbox(self):
        async def main():
            # Waiting sandboxes would be counted too.
            async with AsyncGate(**self.connection(pool_size=0)) as gate:
                await gate.run("1")
                before = len(descendants(os.getpid()))
                task = asyncio.ensure_future(gate.run(SLEEP))
                await asyncio.sleep(0)
                self.until(lambda: len(descendants(os.getpid())) > before)
                self.assertEqual((await gate.check("1")).verdict, "allow")
                task.cancel()
                await asyncio.wait([task])
                self.until(lambda: len(descendants(os.getpid())) <= before)

        asyncio.run(main())

    def test_the_call_after_a_cancellation_finds_the_rollback_done(self):
        deaf = "import signal, time\nsignal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())\n"
        deaf += "with open('a', 'w') as file: file.write('half')\nprint(1)\ntime.sleep(100)"

        async def main():
            async with AsyncGate(**self.connection()) as gate:
                await gate.put_file("a", "old")
                written = asyncio.Event()
                task = asyncio.ensure_future(gate.run(deaf, on_output=lambda _: written.set()))
                await asyncio.wait_for(written.wait(), 60)
                task.cancel()
                await asyncio.wait([task])
                await gate.run("with open('a', 'a') as file: file.write('+retry')")
                self.assertEqual(await gate.get_file("a"), b"old+retry")

        asyncio.run(main())


# The timeouts outlast Case.until, so that only a cancellation can end SLEEP in time.
class Local(Calls, Case):
    def connection(self, **options):
        return {"workspace": self.folder(), "timeout": 120, **options}


class Remote(Calls, Case):
    def connection(self, **options):
        return self.serve("--timeout=120", "--memory=512MiB", "--disk=64MiB", "--tmp=64MiB", **options)
