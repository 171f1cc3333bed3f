#!/usr/bin/env python3
"""Boots a throwaway QEMU guest that has no network device, and runs commands in it as root.

guest.py up NAME IMAGE SHARE    boot debian12, debian13 or arm64, with the folder SHARE at /share, read-only
guest.py run NAME [COMMAND]     run COMMAND, or standard input, with bash, for at most $TIMEOUT seconds (600)
guest.py down NAME              end the guest and discard its disk

Images are built on first use and kept in $GATE_GUESTS (/var/cache/gate-guests). $MEMORY (2G) sizes a guest.
"""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

HARNESS = Path(__file__).resolve().parent
CACHE = Path(os.environ.get("GATE_GUESTS", "/var/cache/gate-guests"))


def built(image: str) -> Path:
    folder = CACHE / image
    if not (folder / "root.img").exists():
        print(f"building the image {image}", flush=True)
        subprocess.run([HARNESS / "image", image, folder], check=True)
    return folder


@dataclass
class Guest:
    name: str

    @property
    def home(self) -> Path:
        return CACHE / "running" / self.name

    def up(self, image: str, share: Path, memory: str = "2G") -> None:
        folder, home = built(image), self.home
        home.mkdir(parents=True)
        shutil.copytree(HARNESS, home / "harness")  # a checkout may replace the folder
        subprocess.run(
            [
                "qemu-img",
                "create",
                "-q",
                "-f",
                "qcow2",
                "-F",
                "raw",
                "-b",
                folder / "root.img",
                home / "disk",
            ],
            check=True,
        )
        if image == "arm64":
            machine, console = "qemu-system-aarch64 -M virt -cpu cortex-a72", "ttyAMA0"
        else:
            machine, console = "qemu-system-x86_64 -M q35 -cpu Nehalem -vga none", "ttyS0"
        # One processor: two emulated ones spin while they wait for each other, most of all on a busy machine.
        command = f"{machine} -accel tcg -smp 1 -m {memory} -nic none -display none -no-reboot".split()
        # The guest's clock counts instructions, so that a busy machine neither trips its deadlines nor leaves
        # it time for nothing but timers.
        command += ["-icount", "shift=1"]
        command += ["-kernel", f"{folder}/vmlinuz", "-initrd", f"{folder}/initrd"]
        # Without no_timer_check, a guest on a busy machine can panic because its timer seems dead.
        command += ["-append", f"console={console} quiet panic=-1 mitigations=off no_timer_check"]
        command += ["-drive", f"file={home}/disk,if=virtio,cache=unsafe", "-serial", f"file:{home}/console"]
        for tag, path in {"harness": home / "harness", "share": share.resolve()}.items():
            command += ["-virtfs", f"local,path={path},mount_tag={tag},security_model=none,readonly=on"]
        command += ["-chardev", f"socket,id=agent,path={home}/agent,server=on,wait=off"]
        command += ["-device", "virtio-serial-pci", "-device", "virtserialport,chardev=agent,nr=1"]
        subprocess.run([*command, "-daemonize", "-pidfile", f"{home}/pid"], check=True)
        # What is sent while the guest's driver starts can be lost, so ask until there is an answer.
        for _ in range(120):
            with contextlib.suppress(TimeoutError):
                self.run("true", seconds=5, patience=5)
                return
        raise OSError(f"the guest did not boot:\n{self.console()}")

    def console(self) -> str:
        return (self.home / "console").read_text(errors="replace")[-2000:]

    def run(self, script: str, seconds: int = 600, show: bool = True, patience: int = 60) -> tuple[int, str]:
        """Gives the exit code and output. Raises OSError if the guest has ended or does not answer."""
        job, output = {"id": time.time_ns(), "script": script, "seconds": seconds}, ""
        with socket.socket(socket.AF_UNIX) as link:
            link.settimeout(seconds + patience)
            link.connect(str(self.home / "agent"))
            link.sendall(json.dumps(job).encode() + b"\n")
            for line in link.makefile():
                if not line.startswith(f'{{"id": {job["id"]},'):  # meant for a caller that left
                    continue
                reply = json.loads(line)
                if "code" in reply:
                    return reply["code"], output
                output += reply["output"]
                if show:
                    print(reply["output"], end="", flush=True)
        raise OSError(f"the guest ended:\n{self.console()}")

    def down(self) -> None:
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            pid = int((self.home / "pid").read_text())
            if (
                f"{self.home}/pid" in Path(f"/proc/{pid}/cmdline").read_text()
            ):  # the id may be another's by now
                os.kill(pid, signal.SIGKILL)
        shutil.rmtree(self.home, ignore_errors=True)


def main(action: str = "", name: str = "", *rest: str) -> None:
    if action == "up" and len(rest) == 2:
        Guest(name).up(rest[0], Path(rest[1]), os.environ.get("MEMORY", "2G"))
    elif action == "run" and name:
        script = " ".join(rest) or sys.stdin.read()
        sys.exit(Guest(name).run(script, int(os.environ.get("TIMEOUT", "600")))[0])
    elif action == "down" and name:
        Guest(name).down()
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(*sys.argv[1:])
