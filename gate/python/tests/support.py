"""Shared by the tests. They need GATE_BINARY, which `make test` sets."""

import os
import re
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

from gate_client import Gate

ROOT = Path(__file__).resolve().parents[3]
BINARY = os.environ["GATE_BINARY"]
DENIED = "import os\nos.system('true')"
# Bounded, so that it ends even if nothing stops it.
SLEEP = "import time\nopen('started', 'w').close()\ntime.sleep(100)"


class Case(unittest.TestCase):
    def folder(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        return Path(folder.name).resolve()

    def gate(self, **options):
        options.setdefault("workspace", self.folder())
        gate = Gate(**options)
        self.addCleanup(gate.close)
        return gate

    def serve(self, *flags, **options):
        """Start a server and return its url and a user's token."""
        state = self.folder() / "state"
        token = subprocess.check_output([BINARY, "token", "add", "user", "--state", state], text=True)
        command = [
            BINARY,
            "serve",
            "--listen",
            "127.0.0.1:0",
            "--state",
            state,
            "--run-rate",
            "10000",
            *flags,
            *(f"--{name.replace('_', '-')}={value}" for name, value in options.items()),
        ]
        log = state.parent / "log"
        with log.open("w") as file:
            server = subprocess.Popen(command, stderr=file, cwd=state.parent)
        self.addCleanup(server.wait)
        self.addCleanup(server.terminate)
        self.server = server
        self.until(lambda: server.poll() is not None or re.search(r"listening on \S+\s", log.read_text()))
        self.assertIsNone(server.poll(), log.read_text())
        return {"url": re.search(r"listening on (\S+)", log.read_text())[1], "token": token}

    def python(self, code, **options):
        """Start a program that uses the client, and stop it at the end of the test."""
        program = subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True, **options)
        self.addCleanup(program.communicate)
        self.addCleanup(program.kill)
        return program

    def check_example(self, example, **options):
        with self.subTest(example):
            program = self.python(example, cwd=self.folder(), **options)
            promised = re.findall(r"print\(.*\)  # (.*)", example)
            self.assertTrue(promised)
            self.assertEqual((program.stdout.read().splitlines(), program.wait()), (promised, 0))

    def until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            self.assertLess(time.monotonic(), deadline, "waited in vain")
            time.sleep(0.02)


def _parents():
    parents = {}
    for path in Path("/proc").glob("[0-9]*"):
        try:
            state, parent = (path / "stat").read_text().rpartition(")")[2].split()[:2]
        except (OSError, ValueError):
            continue
        if state != "Z":
            parents[int(path.name)] = int(parent)
    return parents


def children(pid):
    return {child for child, parent in _parents().items() if parent == pid}


def descendants(pid):
    parents, found = _parents(), {pid}
    while True:
        more = {child for child, parent in parents.items() if parent in found} - found
        if not more:
            return found - {pid}
        found |= more


def alive(pids):
    return set(pids) & set(_parents())
