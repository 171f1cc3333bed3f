"""The rows that time many runs or steps through one gate. Each works in the current folder."""

from __future__ import annotations

import contextlib
import itertools
import re
import shlex
import statistics
import subprocess
import time
from pathlib import Path
from typing import Callable, Iterator, Sequence

import workloads
from measure import Command, Timed, compare
from rows import Rows, script_of

from gate_client import Gate, Result

USERS = 10
PANDAS = workloads.PANDAS.format(size=1)

Times = tuple[float, float, float]


class Repeated:
    def __init__(self, rows: Rows) -> None:
        self.gate, self.tools, self.notes = rows.gate, rows.tools, rows.notes
        self.python = rows.tools / "python3"

    def pandas(self) -> Times:
        with self._client("workspace", preload=["pandas"]) as gate:
            return self._sustained("pandas", [gate], PANDAS)

    def tiny(self) -> Times:
        with self._client("workspace") as gate:
            return self._sustained("tiny", [gate], "x = 1")

    def served_pandas(self) -> Times:
        with self._server("--preload", "pandas") as users:
            return self._sustained("served_pandas", users, PANDAS)

    def served_tiny(self) -> Times:
        with self._server() as users:
            return self._sustained("served_tiny", users, "x = 1")

    def steps(self) -> Times:
        with self._client("workspace") as gate, gate.repl() as early, gate.repl() as late:
            first, second = _stepper(early.run), _stepper(late.run)
            for step, count in (first, 15), (second, 985):
                for _ in range(count):
                    step()
            return compare(second, first, 31)

    def crowded(self) -> Times:
        with self._client(_crowded_folder()) as full, self._client("workspace") as empty:
            with full.repl() as beside, empty.repl() as alone:
                return compare(_stepper(beside.run), _stepper(alone.run), 101)

    def crowded_plain(self) -> Times:
        wrapper = Path("gate-without-namespaces").resolve()
        command = [
            self.tools / "bwrap",
            "--dev-bind",
            "/",
            "/",
            "--unshare-user",
            "--disable-userns",
            self.gate,
        ]
        wrapper.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
        wrapper.chmod(0o755)
        with self._client(_crowded_folder(), wrapper) as full, self._client("workspace", wrapper) as empty:
            return compare(_stepper(full.run), _stepper(empty.run), 51)

    def prints(self) -> Times:
        script = script_of("for i in range(500_000):\n    print(i)\n")
        ours = Command(self.gate, "run", "--python", self.python, "--workspace", "workspace", script)
        return compare(ours, Command(self.python, script), 11)

    def _client(self, workspace: str, binary: Path | None = None, preload: Sequence[str] = ()) -> Gate:
        Path(workspace).mkdir(exist_ok=True)
        return Gate(binary=binary or self.gate, python=self.python, workspace=workspace, preload=preload)

    def _sustained(self, name: str, users: list[Gate], code: str) -> Times:
        """Each side's mean over a batch that uses up the waiting sandboxes many times over."""
        peer = Command(self.python, script_of(code))
        expected = subprocess.check_output(peer.argv, text=True)
        turns = itertools.cycle(users)

        def run() -> float:
            start = time.perf_counter()
            result = next(turns).run(code)
            if not result.ok or result.stdout != expected:
                raise SystemExit(f"{name} failed: {result.feedback}\n{result.stderr}")
            return time.perf_counter() - start

        def batch(timed: Timed, count: int) -> float:
            seconds = statistics.mean(timed() for _ in range(count))
            time.sleep(0.2)  # so that gate's refilling is not in the peer's time
            return seconds

        batch(run, 2 * USERS)
        latency = statistics.median(batch(run, 1) for _ in range(11))
        self.notes.append(f"{name}: a run after a pause takes {latency * 1e3:.1f} ms.")
        plain_runs = max(round(1 / peer()), 2)
        return compare(lambda: batch(run, 200), lambda: batch(peer, plain_runs), 5)

    @contextlib.contextmanager
    def _server(self, *options: str) -> Iterator[list[Gate]]:
        gate = str(self.gate)
        add = [gate, "token", "add", "--state", "state"]
        tokens = [subprocess.check_output([*add, f"user{i}"], text=True) for i in range(USERS)]
        command = [gate, "serve", "--listen", "127.0.0.1:0", "--state", "state", "--run-rate", "100000"]
        command += ["--python", str(self.python), *options]
        log = Path("serve.log")
        with log.open("w") as file, subprocess.Popen(command, stderr=file) as server:
            try:
                while not (ready := re.search(r"listening on (\S+)\s", log.read_text())):
                    if server.poll() is not None:
                        raise SystemExit(log.read_text())
                    time.sleep(0.05)
                with contextlib.ExitStack() as clients:
                    yield [clients.enter_context(Gate(url=ready[1], token=token)) for token in tokens]
            finally:
                server.terminate()


def _stepper(run: Callable[[str], Result]) -> Timed:
    """Time code that defines and calls a new function each time, and writes a file."""
    numbers = itertools.count()

    def step() -> float:
        n = next(numbers)
        code = f"def f{n}(x):\n    return x + {n}\nv{n} = f{n}(1)\nwith open('out', 'w') as f: f.write('{n}')"
        start = time.perf_counter()
        if not run(code).ok:
            raise SystemExit(f"this step failed: {code}")
        return time.perf_counter() - start

    return step


def _crowded_folder() -> str:
    for i in range(20_000):
        path = Path(f"crowded/{i // 100}/{i}.txt")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("x")
    return "crowded"
