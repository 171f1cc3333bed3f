"""Tools and streamed output, through a child process and through a server."""

import asyncio
import contextvars
import datetime
import json
import threading
import time

from support import Case

from gate_client import AsyncGate, Gate, GateError, Repr


class QuotaError(LookupError):
    pass


def fail(kind):
    raise {"key": KeyError("city"), "own": QuotaError("used up"), "decode": _decode_error()}[kind]


def _decode_error():
    return UnicodeDecodeError("utf-8", b"\xff", 0, 1, "bad byte")


class Live:
    def connect(self, *, tools=None, **flags):
        gate = Gate(tools=tools, **self.connection(**flags))
        self.addCleanup(gate.close)
        return gate

    def test_tools_of_the_gate_the_repl_and_the_call(self):
        gate = self.connect(tools={"echo": lambda *args, **kwargs: (args, kwargs), "where": lambda: "gate"})
        result = gate.run("echo(b'\\0', [1], day=day)", inputs={"day": datetime.date(2030, 1, 31)})
        self.assertEqual(result.value, ((b"\0", [1]), {"day": datetime.date(2030, 1, 31)}))
        self.assertEqual([call["name"] for call in result.raw["run"]["tool_calls"]], ["echo"])
        self.assertEqual(gate.run("where()", tools={"where": lambda: "run"}).value, "run")
        with gate.repl(tools={"where": lambda: "repl"}) as repl:
            self.assertEqual(repl.run("where(), once()", tools={"once": lambda: None}).value, ("repl", None))
            self.assertIn("not offered", repl.run("once()").feedback)
            repl.run("echo = 5")
            self.assertEqual(repl.run("echo").value, 5)

    def test_keywords_keep_their_order(self):
        result = self.connect().run("names(z=1, a=b'2', m=3)", tools={"names": lambda **given: list(given)})
        self.assertEqual(result.value, ["z", "a", "m"])

    def test_exceptions_can_be_caught(self):
        gate = self.connect(tools={"fail": fail})
        code = "try:\n  fail(kind)\nexcept (LookupError, ValueError) as e:\n  print(repr(e))"
        self.assertEqual(gate.run(code, inputs={"kind": "key"}).stdout, "KeyError('city')\n")
        self.assertEqual(gate.run(code, inputs={"kind": "own"}).stdout, "QuotaError('used up')\n")
        self.assertIn("bad byte", gate.run(code, inputs={"kind": "decode"}).stdout)
        uncaught = gate.run("x = 1\nfail('own', 'surplus')")
        self.assertIn("line 2 with TypeError", uncaught.feedback)
        self.assertNotIn("gate_driver", uncaught.stderr)

    def test_the_sandbox_is_not_blamed_for_a_tool(self):
        def fail_with(name):
            raise MemoryError() if name == "memory" else FileNotFoundError(2, "No such file", "/srv/a")

        gate = self.connect(tools={"fail": fail_with, "big": lambda: "x" * (17 << 20)})
        self.assertEqual(gate.run("fail('memory')").status, "exited")
        self.assertNotIn("--read", gate.run("fail('file')").observation)
        self.assertEqual(gate.run("try: fail('file')\nexcept FileNotFoundError: print(1)").stdout, "1\n")
        self.assertIn("the result of big() is too large", gate.run("big()").feedback)

    def test_an_object_with_a_reduce_method_arrives_as_a_repr(self):
        seen = []
        code = "class A:\n  def __reduce__(self): return print, ('unpickled',)\nkeep(A())"
        self.connect().run(code, tools={"keep": seen.append})
        self.assertEqual([type(argument) for argument in seen], [Repr])

    def test_the_timeout_pauses_and_then_goes_on(self):
        with self.connect(tools={"slow": time.sleep}).repl() as repl:
            repl.run("import time\nslow(0)")
            # Longer than the timeout, the time to answer an interrupt, and init's own deadline together.
            result = repl.run("slow(6.5)\nprint('back')\nfor _ in range(60): time.sleep(1)", timeout=2)
        self.assertEqual((result.stdout, result.status, result.state_lost), ("back\n", "timeout", False))

    def test_a_tool_that_hangs_is_given_up(self):
        never = threading.Event()
        self.addCleanup(never.set)
        result = self.connect(tool_timeout=1).run("hang()", tools={"hang": lambda: never.wait(100)})
        self.assertIn("TimeoutError: tools have taken their limit of 1s", result.feedback)

    def test_bounds(self):
        with self.connect(tools={"make": lambda size=0, *_: "x" * size}, tool_calls=3).repl() as repl:
            for code, words in [
                ("for _ in range(4): make()", "limit of 3 calls"),
                ("make(17 << 20)", "too large"),
                ("make(0, 'x' * (17 << 20))", "cannot send the arguments of make()"),
            ]:
                self.assertIn(words, repl.run(code).feedback)
            self.assertEqual(repl.run("make(2)").value, "xx")

    def test_threads_call_side_by_side_in_the_callers_context(self):
        barrier, user = threading.Barrier(3), contextvars.ContextVar("user")
        user.set("ada")
        code = "import concurrent.futures as f\nsorted(f.ThreadPoolExecutor(3).map(meet, 'abc'))"
        result = self.connect().run(code, tools={"meet": lambda _: (barrier.wait(60), user.get())})
        self.assertEqual(result.value, [(0, "ada"), (1, "ada"), (2, "ada")])

    def test_an_interrupt_ends_the_wait_for_a_tool(self):
        never = threading.Event()
        self.addCleanup(never.set)
        with self.connect().repl() as repl:
            result = repl.run("x = 1\nhang()", tools={"hang": lambda: (repl.interrupt(), never.wait(100))})
            self.assertEqual((result.status, repl.run("x").value), ("cancelled", 1))

    def test_output_arrives_while_the_code_runs_and_in_order(self):
        pieces = []
        code = (
            "import sys\nprint('first')\nassert heard() == 'first\\n'\n"
            "for i in range(5):\n  print('é', i)\n  print(i, file=sys.stderr)\nprint('é' * 70000, end='')"
        )
        result = self.connect().run(code, on_output=pieces.append, tools={"heard": lambda: "".join(pieces)})
        lines = "first\n" + "".join(f"é {i}\n{i}\n" for i in range(5))
        self.assertEqual("".join(pieces), lines + "é" * 70000)
        self.assertEqual("".join(piece for piece in pieces if piece.stream == "stderr"), result.stderr)
        self.assertIn(lines, result.observation)

    def test_a_failing_callback_cancels_the_run(self):
        with self.connect().repl() as repl:
            with self.assertRaises(ZeroDivisionError):
                repl.run("import time\nx = 7\nprint(1)\ntime.sleep(100)", on_output=lambda _: 1 / 0)
            self.assertEqual(repl.run("x").value, 7)

    def test_refusals_and_denials(self):
        gate = self.connect(tools={"search": print})
        self.assertEqual(gate.run("import os\nos.system('true')", on_output=print).verdict, "deny")
        for name in "two words", "class", "__name__":
            with self.assertRaisesRegex(GateError, "cannot name an input or a tool"):
                gate.run("1", tools={name: print})
        with self.assertRaisesRegex(TypeError, "must map names"):
            gate.run("1", tools=[print])

    def test_calls_are_logged(self):
        log = self.folder() / "audit.jsonl"
        self.connect(audit=log).run("search('secret words')", tools={"search": len})
        [line] = [line for line in map(json.loads, log.read_text().splitlines()) if line["event"] == "tool"]
        self.assertEqual((line["action"], line["code_digest"][:7]), ("search", "sha256:"))
        self.assertNotIn("secret words", log.read_text())

    def test_async(self):
        async def main():
            loop, pieces, cancelled = asyncio.get_running_loop(), [], asyncio.Event()

            async def same_loop():
                return asyncio.get_running_loop() is loop

            async def hang():
                try:
                    step.cancel()
                    await asyncio.sleep(100)
                finally:
                    cancelled.set()

            async def hear(text):
                pieces.append(text)

            async with AsyncGate(tools={"same_loop": same_loop}, **self.connection()) as gate:
                result = await gate.run("print(same_loop(), size('ab'))", tools={"size": len}, on_output=hear)
                self.assertEqual(("".join(pieces), result.stdout), ("True 2\n",) * 2)
                async with gate.repl(tools={"hang": hang}) as repl:
                    await repl.bind(n=7)
                    step = asyncio.ensure_future(repl.run("hang()"))
                    await asyncio.wait_for(cancelled.wait(), 60)
                    self.assertEqual((await repl.run("n")).value, 7)

        asyncio.run(main())


class Local(Live, Case):
    def connection(self, **flags):
        return {"workspace": self.folder(), "timeout": 120, **flags}


class Remote(Live, Case):
    def connection(self, **flags):
        return self.serve("--timeout=120", "--memory=512MiB", "--disk=64MiB", "--tmp=64MiB", **flags)
