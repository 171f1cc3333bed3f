"""Paired timing of gate and a peer."""

from __future__ import annotations

import os
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

Timed = Callable[[], float]


@dataclass(frozen=True)
class Comparison:
    """Medians in seconds. The ratio is the median of the pairs' ratios, which a slow spell affects least."""

    gate: float
    peer: float
    ratio: float
    gate_memory: int = 0
    peer_memory: int = 0


def compare(gate: Timed, peer: Timed, pairs: int) -> tuple[float, float, float]:
    """Time both sides in pairs, taking turns to go first. Returns the first three fields of a Comparison."""
    ours, theirs = [], []
    for pair in range(pairs):
        if pair % 2:
            theirs.append(peer())
        ours.append(gate())
        if not pair % 2:
            theirs.append(peer())
    ratio = statistics.median(a / b for a, b in zip(ours, theirs))
    return statistics.median(ours), statistics.median(theirs), ratio


@dataclass(frozen=True)
class Profile:
    seconds: float
    memory: int
    """The peak resident bytes of the largest process."""
    output: bytes


class Command:
    """A whole process. Any exit code but the expected ones stops the benchmark, so no failure is timed."""

    def __init__(self, *argv: str | Path, codes: tuple[int, ...] = (0,)) -> None:
        self.argv = [str(word) for word in argv]
        self.codes = codes

    def __call__(self) -> float:
        quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in (0, 1, 2)]
        environment = dict(os.environ)
        start = time.perf_counter()
        _, status = os.waitpid(os.posix_spawn(self.argv[0], self.argv, environment, file_actions=quiet), 0)
        seconds = time.perf_counter() - start
        if not os.WIFEXITED(status) or os.WEXITSTATUS(status) not in self.codes:
            raise SystemExit(f"{' '.join(self.argv)} ended with wait status {status}")
        return seconds

    def profile(self, gnu_time: Path) -> Profile:
        """Run it under GNU time. Started from Python, a process would inherit Python's peak memory."""
        start = time.perf_counter()
        done = subprocess.run(
            [gnu_time, "--quiet", "--format", "%M", "--output", "peak.txt", *self.argv],
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        seconds = time.perf_counter() - start
        if done.returncode not in self.codes:
            raise SystemExit(f"{' '.join(self.argv)} exited with {done.returncode}\n{done.stderr.decode()}")
        return Profile(seconds, int(Path("peak.txt").read_text()) * 1024, done.stdout)
