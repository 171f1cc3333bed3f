"""Runs as root inside a guest that has systemd: tests the gate binary's cgroups, and the shipped unit.

It changes the machine's users, units and cgroups, so it must never run anywhere else.
"""

from __future__ import annotations

import contextlib
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
import unittest
import urllib.request
from pathlib import Path
from typing import Any, Callable

CGROUPS = Path("/sys/fs/cgroup")
HAND_MADE = CGROUPS / "hand-made"
MIB = 1 << 20

AS_USER = "setpriv --reuid=user --regid=user --clear-groups --reset-env"
UNIT = "systemd-run --quiet --collect --wait --pipe --same-dir"
# Each way to get a cgroup, with a part of the path that the run's cgroup then has.
WAYS = {
    "": "/system.slice/gate-",
    AS_USER: "/user@1000.service/",
    f"{UNIT} --unit=delegated -p Delegate=yes -p User=user": "/delegated.service/gate-",
    f"sh -c 'echo $$ >{HAND_MADE}/cgroup.procs; exec \"$@\"' - {AS_USER}": "/hand-made/gate-",
}

FORKS = """
import os, time
held = b"x" * (40 << 20)
for _ in range(4):
    if os.fork() == 0:
        more = b"y" * (40 << 20)
        break
time.sleep(60)
"""


def shell(command: str) -> str:
    done = subprocess.run(command, shell=True, text=True, capture_output=True)
    if done.returncode != 0:
        raise AssertionError(f"{command} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def eventually(what: str, condition: Callable[[], object], seconds: int = 300) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.2)


def cgroups_of_gate() -> list[str]:
    folders = [folder for folder, _, _ in os.walk(CGROUPS)]
    return [folder for folder in folders if "/gate-" in folder or folder.endswith("/supervisor")]


class Cgroups(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        HAND_MADE.mkdir(exist_ok=True)
        shell(f"chown user {HAND_MADE} {HAND_MADE}/cgroup.procs {HAND_MADE}/cgroup.subtree_control")
        shell(f"echo +memory +pids +cpu +io >{CGROUPS}/cgroup.subtree_control")

    def start(self, code: str, flags: str = "", way: str = "") -> subprocess.Popen[str]:
        self.folder = Path(tempfile.mkdtemp(dir="/var/tmp"))
        self.folder.chmod(0o777)
        (self.folder / "main.py").write_text(code)
        command = f"exec {way} gate run --warn-only --format json --timeout 120 {flags} main.py"
        return subprocess.Popen(command, shell=True, cwd=self.folder, text=True, stdout=subprocess.PIPE)

    def result(self, code: str, flags: str = "", way: str = "") -> Any:
        return json.loads(self.start(code, flags, way).communicate()[0])["run"]

    def assert_nothing_is_left(self) -> None:
        with contextlib.suppress(AssertionError):
            eventually("gate's cgroups to go", lambda: not cgroups_of_gate(), 60)
        self.assertEqual(cgroups_of_gate(), [])
        for cgroup in (HAND_MADE, CGROUPS / "system.slice/agent.service"):
            self.assertEqual((cgroup / "cgroup.subtree_control").read_text().strip(), "")

    def test_forked_children_are_killed_at_the_memory_limit(self) -> None:
        for way in WAYS:
            with self.subTest(way):
                run = self.result(FORKS, "--memory 128MiB", way)
                self.assertEqual((run["status"], run["enforcement"]["memory"]), ("memory", "hard"), run)
                self.assertEqual(run["usage"]["peak_memory_bytes"], 128 * MIB)
                self.assert_nothing_is_left()

    def test_limits_are_set_and_nothing_outlives_a_killed_gate(self) -> None:
        code = "import time\nopen('started', 'w').close()\ntime.sleep(100)"
        for way, place in WAYS.items():
            with self.subTest(way), self.start(code, "--memory 96MiB --processes 7 --cpus 1.5", way):
                eventually("the program", (self.folder / "started").exists)
                [run] = [
                    f for f in cgroups_of_gate() if "/gate-" in f and not f.endswith((".scope", "/init"))
                ]
                self.assertIn(place, run)
                files = ("memory.max", "memory.swap.max", "pids.max", "pids.current", "cpu.max")
                limits = [Path(run, name).read_text().strip() for name in files]
                self.assertEqual(limits, [str(96 * MIB), "0", "7", "1", "150000 100000"])
                init = shell(f"ps -o ppid= -p $(cat '{run}/cgroup.procs')").strip()
                shell(f"kill -KILL $(ps -o ppid= -p {init})")
                self.assert_nothing_is_left()

    def test_forks_of_a_warm_interpreter_have_limits_of_their_own(self) -> None:
        client = """
from gate_client import Gate
with Gate(preload=["json"], memory="96MiB") as gate:
    runs = [gate.run("hash('text')") for _ in range(3)]
    assert runs[1].value == runs[2].value, "these were not forks"
    run = gate.run("import os; held = [b'x' * 2**20 for _ in range(os.getpid() + 200)]").raw["run"]
    print(run["status"], run["enforcement"]["memory"])
"""
        command = f"cd $(mktemp -d -p /var/tmp) && PYTHONPATH=/share python3 -c {shlex.quote(client)}"
        self.assertEqual(shell(command), "memory hard\n")
        self.assert_nothing_is_left()

    def test_processes(self) -> None:
        code = "import os, time\nfor n in range(20):\n os.fork() or time.sleep(60)\n print(n, flush=True)"
        run = self.result(code, "--processes 4")
        self.assertEqual((run["status"], run["enforcement"]["processes"]), ("processes", "hard"), run)
        self.assertLessEqual(len(run["stdout"].split()), 3)

    def test_share_of_a_core_and_time_of_children_that_nobody_reaps(self) -> None:
        code = """
import os, signal, time
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
for _ in range(10):
    done, held = os.pipe()
    if os.fork() == 0:
        while time.process_time() < 0.1: pass
        os._exit(0)
    os.close(held)
    os.read(done, 1)
"""
        run = self.result(code, "--cpus 0.25")
        self.assertEqual((run["exit_code"], run["enforcement"]["cpus"]), (0, "hard"), run)
        self.assertGreaterEqual(run["usage"]["cpu_seconds"], 1)
        self.assertLess(run["usage"]["cpu_seconds"], 0.4 * run["usage"]["wall_seconds"])

    def test_cached_files_are_not_memory_in_use(self) -> None:
        code = """
import os
with open("large", "wb", 0) as file:
    for _ in range(40):
        file.write(bytes(4 << 20))
        os.fsync(file.fileno())
"""
        run = self.result(code, "--memory 96MiB")
        self.assertEqual((run["status"], run["exit_code"], run["warnings"]), ("exited", 0, []), run)

    def test_disk_rate(self) -> None:
        code = """
import os, time
file = os.open("large", os.O_CREAT | os.O_RDWR)
began = time.monotonic()
os.write(file, bytes(4 << 20))
os.fsync(file)
os.posix_fadvise(file, 0, 0, os.POSIX_FADV_DONTNEED)
written = time.monotonic()
os.pread(file, 4 << 20, 0)
print(written - began, time.monotonic() - written)
"""
        run = self.result(code, "--io-rate 1MiB/s")
        self.assertEqual((run["exit_code"], run["enforcement"]["io_rate"]), (0, "hard"), run)
        self.assertGreater(min(map(float, run["stdout"].split())), 2.5)

    def test_rate_that_cannot_be_held_is_named(self) -> None:
        run = self.result("", "--io-rate 1MiB", AS_USER)
        self.assertEqual(run["enforcement"]["io_rate"], "absent")
        self.assertIn("the io controller is not delegated", run["notes"][0])

    def test_run_stays_within_the_limits_of_a_unit_that_is_not_delegated(self) -> None:
        run = self.result(FORKS, "--memory 128MiB", f"{UNIT} -p MemoryMax=1G")
        self.assertEqual((run["status"], run["enforcement"]["memory"]), ("memory", "polled"), run)


class ShippedUnit(unittest.TestCase):
    def post(self, token: str, path: str, body: object) -> Any:
        headers = {"Authorization": f"Bearer {token}"}
        request = urllib.request.Request(f"http://127.0.0.1:8750{path}", json.dumps(body).encode(), headers)
        with urllib.request.urlopen(request, timeout=180) as response:
            return json.load(response)

    def listens(self) -> bool:
        return "listening on" in shell(
            "journalctl _SYSTEMD_INVOCATION_ID=$(systemctl show -P InvocationID gate)"
        )

    def test_serves_on_a_small_host(self) -> None:
        self.addCleanup(shell, "systemctl stop gate")
        # Emulation is many times slower than the hosts that the unit's timeout is for.
        shell("mkdir -p /etc/systemd/system/gate.service.d")
        Path("/etc/systemd/system/gate.service.d/slow.conf").write_text("[Service]\nTimeoutStartSec=600\n")
        shell("cp /share/gate.service /etc/systemd/system/ && systemctl daemon-reload")
        shell("systemctl start gate || { journalctl -u gate; false; }")
        eventually("the server", self.listens)
        self.assertRegex(shell("journalctl -u gate"), r'memory="1 GiB" .*memory_enforcement=hard')
        token = shell("gate token add ada --state /var/lib/gate").strip()

        run = self.post(token, "/v1/run", {"code": "print(6 * 7)"})["run"]
        self.assertEqual((run["stdout"], run["enforcement"]["memory"]), ("42\n", "hard"), run)
        unknown_size = "import os; n = os.getpid() + 200"  # a known one would be denied
        steps = f"/v1/repls/{self.post(token, '/v1/repls', {})['id']}/run"
        self.assertEqual(self.post(token, steps, {"code": unknown_size})["run"]["status"], "exited")
        step = {"code": "held = [b'x' * 2**20 for _ in range(n)]", "limits": {"memory": "96MiB"}}
        self.assertEqual(self.post(token, steps, step)["run"]["status"], "memory")

        self.assertEqual(shell("systemctl show -P NRestarts gate"), "0\n")
        shell("systemctl stop gate")
        self.assertEqual((shell("systemctl show -P Result gate"), cgroups_of_gate()), ("success\n", []))


if not Path("/harness/agent.py").exists():
    sys.exit(__doc__)
unittest.main(verbosity=2)
