"""The rows that time whole commands, at two sizes. Each works in the current folder."""

from __future__ import annotations

import json
import os
import subprocess
import warnings
from pathlib import Path

import workloads
from measure import Command, Comparison, Profile, compare

HERE = Path(__file__).resolve().parent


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
        return self._check(script_of(workloads.repeated(workloads.CLEAN, size)), 0, pairs=101)

    def denied(self, size: int) -> Comparison:
        return self._check(script_of(workloads.repeated(workloads.DENIED, size)), 1, pairs=101)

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
        script = script_of("print(1)\n" * size)
        mounts = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
        peer = Command(self.tools / "bwrap", "--unshare-all", *mounts, self.python, script)
        return self._processes(self._run(script), peer, pairs=201)

    def compute(self, size: int) -> Comparison:
        script = script_of(workloads.COMPUTE.format(size=size))
        return self._processes(self._run(script), Command(self.python, script), pairs=61 if size == 1 else 1)

    def files(self, size: int) -> Comparison:
        """Each side is timed less its run of an empty script."""
        script = script_of(workloads.FILES.format(size=size))
        idle = self._run(script.with_name("idle.py"))
        script.with_name("idle.py").write_text("")
        ours, peer = self._run(script), Command(self.python, script.resolve())
        plain_idle = Command(self.python, script.with_name("idle.py"))
        times = compare(lambda: ours() - idle(), lambda: peer() - plain_idle(), 21 if size == 1 else 1)
        return Comparison(*times, ours.profile(self.time).memory, peer.profile(self.time).memory)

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


def script_of(code: str) -> Path:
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
