"""Prints the table of docs/performance.md: bench.py GATE [ROW...]. Run it with `make bench`."""

from __future__ import annotations

import os
import platform
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from measure import Comparison
from repeated import Repeated
from rows import HERE, Rows


class Row(NamedTuple):
    work: str
    peer: str
    ratio: float
    megabytes: int | None = None


ROWS = {
    "library": Row("check the Python 3.15 standard library", "ruff", 1.0, 200),
    "clean": Row("check one clean script", "ruff", 1.25),
    "denied": Row("check one denied script", "ruff", 2.0),
    "warm": Row("warm `Check`, per module", "`compile()`", 1.0),
    "start": Row("run `print(1)`", "bwrap", 1.6),
    "files": Row("write 2,000 small files, start-up aside", "Python", 1.5),
    "compute": Row("run a compute-bound script", "Python", 1.03),
}

REPEATED = {
    "pandas": Row("a group-by with pandas preloaded, back to back", "Python", 0.1),
    "tiny": Row("`x = 1`, back to back", "Python", 0.8),
    "served_pandas": Row("the group-by through `gate serve`, ten users in turn", "Python", 0.1),
    "served_tiny": Row("`x = 1` likewise", "Python", 0.8),
    "steps": Row("REPL step 1,000", "step 30", 1.5),
    "crowded": Row("a step beside 20,000 files", "beside none", 2.0),
    "crowded_plain": Row("a run beside 20,000 files, without user namespaces", "beside none", 2.0),
    "prints": Row("`gate run` of 500,000 `print` calls", "Python", 1.5),
}

HEADER = (
    "| Row | Work | gate | Peer | Ratio | Target | Peak memory, gate / peer "
    "| Growth at 10×, gate / peer | gate's memory at 10× |\n" + "|---" * 9 + "|"
)


def main(binary: str, *names: str) -> None:
    unknown = [name for name in names if name not in ROWS | REPEATED]
    if unknown:
        raise SystemExit(f"no row is called {unknown[0]}; the rows are: {' '.join(ROWS | REPEATED)}")
    peers = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "gate-bench")
    if subprocess.run([HERE / "peers", peers], stdout=sys.stderr).returncode:
        raise SystemExit("the peers could not be installed")
    rows = Rows(Path(binary).resolve(), peers)
    # The sandbox drops PYTHONUNBUFFERED and the like, so the peer must not have them either.
    for variable in [name for name in os.environ if name.startswith(("PYTHON", "GATE_CONFIG"))]:
        del os.environ[variable]

    print(describe_machine(rows), HEADER, sep="\n\n", flush=True)
    for name in names or ROWS | REPEATED:
        with tempfile.TemporaryDirectory(prefix="gate-bench-") as folder:
            os.chdir(folder)
            os.environ["XDG_STATE_HOME"] = f"{folder}/history"
            if name in ROWS:
                measure = getattr(rows, name)
                print(format_row(name, measure(1), measure(10)), flush=True)
            else:
                print(format_row(name, Comparison(*getattr(Repeated(rows), name)()), None), flush=True)
            os.chdir(HERE)
    print("", *(f"- {note}" for note in rows.notes), sep="\n")


def describe_machine(rows: Rows) -> str:
    programs = (rows.tools / "ruff", rows.tools / "bwrap", rows.python)
    versions = [subprocess.check_output([program, "--version"], text=True).strip() for program in programs]
    cores, load = len(os.sched_getaffinity(0)), os.getloadavg()[0]
    system = f"{platform.machine()}, Linux {platform.release()}"
    return f"{cores} cores, {system}, load {load:.1f}; {', '.join(versions)}."


def format_row(name: str, usual: Comparison, large: Comparison | None) -> str:
    row = (ROWS | REPEATED)[name]
    target, met = f"{row.ratio:g}", usual.ratio <= row.ratio
    if row.megabytes:
        target += f", {row.megabytes} MB"
        met = met and usual.gate_memory < row.megabytes * 1e6
    cells = [
        name,
        row.work,
        format_time(usual.gate),
        f"{row.peer} {format_time(usual.peer)}",
        f"{usual.ratio:.3f}",
        f"{target}: {'met' if met else 'missed'}",
    ]
    if large:
        cells += [
            f"{format_memory(usual.gate_memory)} / {format_memory(usual.peer_memory)}",
            f"{large.gate / usual.gate:.1f}× / {large.peer / usual.peer:.1f}×",
            format_memory(large.gate_memory),
        ]
    return f"| {' | '.join(cells)} |"


def format_time(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"


def format_memory(size: int) -> str:
    return f"{size / 1e6:.0f} MB"


if __name__ == "__main__":
    main(*sys.argv[1:])
