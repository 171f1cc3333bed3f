"""Installing with pip, where no index can be reached."""

import importlib.util
import os
import platform
import shutil
import subprocess
import sys
import unittest

from support import ROOT, Case

import build_backend
from gate_client._local import find_binary

USE = """
import gate_client
from pathlib import Path
print(gate_client.Gate().check('1').verdict, Path(gate_client.__file__).with_name('py.typed').exists())
"""


@unittest.skipUnless(importlib.util.find_spec("pip"), "needs pip")
class Install(Case):
    def install_and_use(self, requirement, **variables):
        target = self.folder()
        environment = {**os.environ, "PYTHONPATH": str(target), **variables}
        pip = [sys.executable, "-m", "pip", "--isolated", "--disable-pip-version-check", "--no-cache-dir"]
        done = subprocess.run(
            [*pip, "install", "--no-index", "--target", target, requirement],
            env=environment,
            capture_output=True,
            text=True,
        )
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        used = subprocess.check_output([sys.executable, "-c", USE], env=environment, cwd=target, text=True)
        self.assertEqual(used, "allow True\n")

    def test_from_a_wheel(self):
        folder = self.folder()
        self.install_and_use(folder / build_backend.build_wheel(folder))

    @unittest.skipUnless(sys.platform == "linux" and platform.machine() == "x86_64", "names this platform")
    def test_a_platform_wheel_brings_its_own_gate(self):
        folder = self.folder()
        revision = "v0.0.0-20260101000000-0a1b2c3d4e5f+dirty"
        wheel = build_backend.build_platform_wheel(folder, find_binary(None), "linux/amd64", revision)
        self.install_and_use(folder / wheel, GATE_BINARY="", PATH="")

    def test_from_a_source_archive(self):
        folder = self.folder()
        self.install_and_use(folder / build_backend.build_sdist(folder))

    @unittest.skipUnless(shutil.which("git"), "needs git")
    def test_from_a_git_url(self):
        repository = self.folder()
        shutil.copytree(ROOT / "gate/python", repository / "gate/python")
        git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Add the client"]):
            subprocess.run([*git, *arguments], check=True, capture_output=True)
        self.install_and_use(f"git+{repository.as_uri()}#subdirectory=gate/python")
