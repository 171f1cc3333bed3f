"""Runs inside a guest: takes one command at a time from a virtio port, and sends back what came of it."""

import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ENVIRONMENT = {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/root", "LANG": "C.UTF-8"}


def execute(script: str, seconds: int) -> Iterator[dict[str, Any]]:
    # Output goes to a file, since a daemon that the script starts would keep a pipe open.
    with tempfile.NamedTemporaryFile("w") as source, tempfile.NamedTemporaryFile("ab") as output:
        print(script, file=source, flush=True)
        command = ["timeout", "--verbose", "--kill-after=5", str(seconds), "bash", source.name]
        process = subprocess.Popen(
            command, cwd="/root", env=ENVIRONMENT, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
        with open(output.name, errors="replace") as written:
            while True:
                code = process.poll()
                if text := written.read():
                    yield {"output": text}
                if code is not None:
                    yield {"code": code}
                    return
                time.sleep(0.25)


def main() -> None:
    while not (ports := list(Path("/dev").glob("vport*p1"))):
        time.sleep(0.1)
    with ports[0].open("r+b", buffering=0) as port:
        requests, replies = (open(port.fileno(), mode, closefd=False) for mode in ("rb", "wb"))
        while True:
            if not (line := requests.readline()):  # nobody is connected
                time.sleep(0.1)
                continue
            job = json.loads(line)
            for reply in execute(job["script"], job["seconds"]):
                replies.write(json.dumps({"id": job["id"], **reply}).encode() + b"\n")
                replies.flush()


main()
