#!/usr/bin/env python3
"""Tests --runtime on real engines, in a guest. Needs root.

runtimes.py [RUNTIME...]    docker, podman and gvisor, or those named
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from run import REPOSITORY, booted


def main(runtimes: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        image = Path(folder, "python.tar")
        with image.open("wb") as file:
            subprocess.run([REPOSITORY / ".ci/hosts/python-image"], stdout=file, check=True)
        with booted("debian13", [image, REPOSITORY / "gate/python"], "3G") as guest:
            failed = [
                name for name in runtimes if guest.run(f"/harness/runtimes.sh {name}", 4 * 3600)[0] != 0
            ]
    if failed:
        sys.exit(f"FAIL: {', '.join(failed)}")


if __name__ == "__main__":
    main(sys.argv[1:] or ["docker", "podman", "gvisor"])
