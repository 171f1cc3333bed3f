"""One method for each row of the table. Each works in the current folder."""

from __future__ import annotations

import contextlib
import json
import os
import re
import subprocess
import time
import warnings
from pathlib import Path
from typing import Iterator

import workloads
from measure import Command, Comparison, Profile, compare

from gate_client import Gate

HERE = Path(__file__).resolve().parent
SUSTAINED_SECONDS = 5


class Rows:
    def __init__(self, gate: Path, peers: Path) -> None:
        self.gate = gate
        self.plain = peers / "plain"
        self.python = peers / "plain/bin/python3"
        self.tools = peers / "tools/bin"
        self.time = peers / "tools/bin/time"
        self.notes: list[str] = []

    def library(self, size: int) -> Comparison:
        folder = workloads.copy_library(self.plain, size)
        if size == 1:
            sizes = [path.stat().st_size for path in folder.rglob("*.py")]
            self.notes.append(f"library: {len(sizes)} files, {sum(sizes) / 1e6:.1f} MB.")
        return self._check(folder, 1, pairs=41 if size == 1 else 1)

    def clean(self, size: int) -> Comparison:
        return self._check(_script(workloads.repeated(workloads.CLEAN, size)), 0, pairs=101)

    def denied(self, size: int) -> Comparison:
        return self._check(_script(workloads.repeated(workloads.DENIED, size)), 1, pairs=101)

    def warm(self, size: int) -> Comparison:
        origin, modules = workloads.corpora()
        # A __future__ import is an error anywhere but at the top, so it cannot be repeated.
        modules = [f"{code}\n" * size for code in modules if _compiles(f"{code}\n" * 2)]
        listing = Path("modules.json").resolve()
        listing.write_text(json.dumps(modules))
        program = Path("bench.test").resolve()
        if size == 1:
            self.notes.append(f"warm: the mean of {len(modules)} modules from {origin}.")
            subprocess.run(["go", "test", "-c", "-o", program, "."], cwd=HERE, check=True)
        os.environ["GATE_BENCH_MODULES"] = str(listing)
        ours: list[Profile] = []
        theirs: list[Profile] = []

        def check() -> float:
            ours.append(Command(program, "-test.bench=WarmCheck", "-test.benchtime=1x").profile(self.time))
            words = ours[-1].output.split()
            return float(words[words.index(b"ns/module") - 1]) / 1e9

        def peer() -> float:
            theirs.append(Command(self.python, HERE / "compile_modules.py", listing).profile(self.time))
            return float(theirs[-1].output)

        return Comparison(*compare(check, peer, 5 if size == 1 else 1), ours[0].memory, theirs[0].memory)

    def start(self, size: int) -> Comparison:
        script = _script("print(1)\n" * size)
        mounts = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
        peer = Command(self.tools / "bwrap", "--unshare-all", *mounts, self.python, script)
        return self._processes(self._run(script), peer, pairs=201)

    def compute(self, size: int) -> Comparison:
        script = _script(workloads.COMPUTE.format(size=size))
        return self._processes(self._run(script), Command(self.python, script), pairs=61 if size == 1 else 1)

    def files(self, size: int) -> Comparison:
        """Each side is timed less its run of an empty script."""
        script = _script(workloads.FILES.format(size=size))
        idle = self._run(script.with_name("idle.py"))
        script.with_name("idle.py").write_text("")
        ours, peer = self._run(script), Command(self.python, script.resolve())
        plain_idle = Command(self.python, script.with_name("idle.py"))
        times = compare(lambda: ours() - idle(), lambda: peer() - plain_idle(), 21 if size == 1 else 1)
        return Comparison(*times, ours.profile(self.time).memory, peer.profile(self.time).memory)

    def client(self, size: int) -> Comparison:
        Path("workspace").mkdir(exist_ok=True)
        python = self.tools / "python3"
        with Gate(binary=self.gate, python=python, workspace="workspace", preload=["pandas"]) as gate:
            return self._pandas("client", gate, size)

    def serve(self, size: int) -> Comparison:
        with self._server() as gate:
            return self._pandas("serve", gate, size)

    def _check(self, path: Path, code: int, pairs: int) -> Comparison:
        ours = Command(self.gate, "check", "--format", "json", path, codes=(code,))
        peer = Command(self.tools / "ruff", "check", "--select", "S", "--no-cache", path, codes=(code,))
        return self._processes(ours, peer, pairs)

    def _run(self, script: Path) -> Command:
        options = ["--python", str(self.python), "--workspace", "workspace", "--timeout", "5m"]
        return Command(self.gate, "run", *options, script)

    def _processes(self, ours: Command, peer: Command, pairs: int) -> Comparison:
        """The runs that measure memory warm the caches or, for long work, are themselves the one pair."""
        a, b = ours.profile(self.time), peer.profile(self.time)
        times = compare(ours, peer, pairs) if pairs > 1 else (a.seconds, b.seconds, a.seconds / b.seconds)
        return Comparison(*times, a.memory, b.memory)

    def _pandas(self, name: str, gate: Gate, size: int) -> Comparison:
        code = workloads.PANDAS.format(size=size)
        peer = Command(self.tools / "python3", _script(code))
        plain = peer.profile(self.time)
        refill = 1.5 * peer()

        def run() -> int:
            result = gate.run(code)
            if result.stdout != plain.output.decode():
                raise SystemExit(f"the pandas script failed: {result.feedback}\n{result.stderr}")
            return int(result.raw["run"]["usage"]["peak_memory_bytes"])

        def run_from_full_pool() -> float:
            start = time.perf_counter()
            run()
            seconds = time.perf_counter() - start
            time.sleep(refill)  # which also keeps the refill out of the peer's time
            return seconds

        memory = run()
        time.sleep(2 * refill)
        timing = Comparison(*compare(run_from_full_pool, peer, 7 if size == 1 else 3), memory, plain.memory)
        if size == 1:
            for _ in range(3):  # use up the waiting sandboxes
                run()
            start, runs = time.perf_counter(), 0
            while time.perf_counter() - start < SUSTAINED_SECONDS:
                run()
                runs += 1
            rate = runs / (time.perf_counter() - start)
            self.notes.append(
                f"{name}: sustains {rate:.1f} runs a second back to back; plain Python {1 / timing.peer:.1f}."
            )
        return timing

    @contextlib.contextmanager
    def _server(self) -> Iterator[Gate]:
        gate, user = str(self.gate), f"bench{time.monotonic_ns()}"
        token = subprocess.check_output([gate, "token", "add", user, "--state", "state"], text=True)
        command = [gate, "serve", "--listen", "127.0.0.1:0", "--state", "state", "--run-rate", "100000"]
        command += ["--python", str(self.tools / "python3"), "--preload", "pandas"]
        log = Path("serve.log")
        with log.open("w") as file, subprocess.Popen(command, stderr=file) as server:
            try:
                while not (ready := re.search(r"listening on (\S+)\s", log.read_text())):
                    if server.poll() is not None:
                        raise SystemExit(log.read_text())
                    time.sleep(0.05)
                with Gate(url=ready[1], token=token) as client:
                    yield client
            finally:
                server.terminate()


def _script(code: str) -> Path:
    """In a folder of its own, since gate looks beside a script for the modules that it imports."""
    path = Path("workspace/script.py")
    path.parent.mkdir(exist_ok=True)
    path.write_text(code)
    return path


def _compiles(code: str) -> bool:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            compile(code, "module.py", "exec", dont_inherit=True)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return False
    return True
