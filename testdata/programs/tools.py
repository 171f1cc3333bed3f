"""A little real work for each tool. Each that is named must print the same with and without gate."""

import os
import subprocess
import sys
from pathlib import Path


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def try_pytest():
    Path("test_it.py").write_text("def test_it(tmp_path, capfd):\n    (tmp_path / 'file').touch()\n")
    return run(sys.executable, "-m", "pytest", "-q", "test_it.py").splitlines()[-1].partition(" in ")[0]


def try_git():
    git = "git", "-C", os.environ.get("TMPDIR", "/tmp") + f"/repository-{os.getpid()}"
    run("git", "init", "-q", git[2])
    run(
        *git,
        "-c",
        "user.name=a",
        "-c",
        "user.email=a@example.org",
        "commit",
        "-q",
        "--allow-empty",
        "-m",
        "first",
    )
    run(*git, "gc", "-q")
    return run(*git, "log", "--format=%s"), run("rm", "-r", "-f", git[2])


def try_make():
    Path("answer.c").write_text('#include <stdio.h>\nint main(void) { return puts("42") < 0; }\n')
    Path("Makefile").write_text("run: answer\n\t./answer\n")
    return run("make", "-s", "-j2")


def try_ffmpeg():
    run("ffmpeg", "-nostdin", "-v", "error", "-f", "lavfi", "-i", "testsrc=duration=1", "clip.mp4")
    return run("ffprobe", "-v", "error", "-show_entries", "stream=nb_frames", "-of", "csv", "clip.mp4")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        print(name, globals()["try_" + name]())
