"""The code that is checked and run. `size` is 1 or 10."""

from __future__ import annotations

import gzip
import json
import os
import shutil
from pathlib import Path

ROOT = Path(__file__).resolve().parents[4]

CLEAN = '''\
import csv
import json
from collections import defaultdict
from pathlib import Path


def totals_N(path):
    """Sum the revenue of each region."""
    totals = defaultdict(float)
    with open(path, newline="") as file:
        for row in csv.DictReader(file):
            if row["units"]:
                totals[row["region"]] += int(row["units"]) * float(row["price"])
    return dict(totals)


def report_N(totals):
    width = max(len(region) for region in totals)
    for region, total in sorted(totals.items(), key=lambda item: -item[1]):
        print(f"{region:<{width}} {total:10.2f}")


if __name__ == "__main__":
    result = totals_N("sales.csv")
    report_N(result)
    Path("totals.json").write_text(json.dumps(result, indent=2))
'''

DENIED = CLEAN + '    import subprocess\n    subprocess.run("gzip totals.json", shell=True)\n'

COMPUTE = """\
def collatz(n):
    steps = 0
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps


for _ in range({size}):
    print(max(collatz(n) for n in range(1, 150_000)))
"""

PANDAS = """\
import pandas as pd

frame = pd.DataFrame({{"key": [n % 10 for n in range({size}_000)], "value": range({size}_000)}})
print(frame.groupby("key")["value"].sum().max())
"""


def repeated(template: str, size: int) -> str:
    return "".join(template.replace("_N(", f"_{copy}(") for copy in range(size))


def copy_library(prefix: Path, size: int) -> Path:
    """Copy the standard library, `size` times, to where no configuration or ignore file applies."""
    library = next(prefix.glob("lib/python3.*/os.py")).resolve().parent
    sources = [path for path in library.rglob("*.py") if "site-packages" not in path.parts]
    folder = Path(f"library{size}")
    for copy in range(size):
        for source in sources:
            target = folder / str(copy) / source.relative_to(library)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
    return folder


def corpora() -> tuple[str, list[str]]:
    """Name and read the modules of GATE_BENCH_CORPORA's *.jsonl.gz files, or else the project's fixtures."""
    named = os.environ.get("GATE_BENCH_CORPORA")
    archives = sorted((ROOT / (named or "../shared/corpora")).glob("*.jsonl.gz"))
    if named and not archives:
        raise SystemExit(f"GATE_BENCH_CORPORA names {named}, which holds no *.jsonl.gz file")
    if not archives:
        fixtures = sorted((ROOT / "testdata").rglob("*.py"))
        return "the project's fixtures (no corpora found)", [
            p.read_text("utf-8", "replace") for p in fixtures
        ]
    modules = []
    for archive in archives:
        with gzip.open(archive) as lines:
            modules += [json.loads(line)["code"] for line in lines if line.strip()]
    return "the corpora", modules


FILES = """\
import os, tempfile
folder = tempfile.mkdtemp(dir=".")
for i in range({size} * 2000):
    with open(os.path.join(folder, str(i)), "w") as file:
        file.write("x" * 100)
"""
