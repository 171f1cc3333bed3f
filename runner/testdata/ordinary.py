"""Calls that ordinary programs make. Each prints what must be the same with and without a sandbox."""

import ctypes
import errno
import fcntl
import mmap
import os
import pwd
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

libc = ctypes.CDLL(None, use_errno=True)
cases: "list[Callable[[], object]]" = []
case = cases.append


def attempt(action: "Callable[[], object]") -> object:
    try:
        return action()
    except OSError as error:
        return errno.errorcode[error.errno or 0]


def sleeper() -> "subprocess.Popen[bytes]":
    return subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)


@case
def affinity() -> object:
    everything = os.sched_getaffinity(0)
    one, seen = {max(everything)}, []

    def pin(target: int) -> None:
        os.sched_setaffinity(target, one)
        seen.append(os.sched_getaffinity(target) == one)

    for work in (lambda: pin(0)), (lambda: pin(threading.get_native_id())):
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
    with sleeper() as child:
        pin(child.pid)
        child.kill()
    failures = [
        attempt(lambda: os.sched_setaffinity(0, [])),
        attempt(lambda: os.sched_setaffinity(child.pid, one)),
    ]
    return seen, os.sched_getaffinity(0) == everything, failures


@case
def priorities_and_limits() -> object:
    with sleeper() as child:
        os.setpriority(os.PRIO_PROCESS, child.pid, 19)
        os.sched_setscheduler(child.pid, os.SCHED_BATCH, os.sched_param(0))
        resource.prlimit(child.pid, resource.RLIMIT_NOFILE, (50, 50))
        seen = os.getpriority(os.PRIO_PROCESS, child.pid), resource.prlimit(child.pid, resource.RLIMIT_NOFILE)
        child.kill()
    return seen


@case
def identity() -> object:
    os.setresgid(-1, os.getgid(), -1)
    os.setresuid(-1, os.getuid(), -1)
    return (
        pwd.getpwuid(0).pw_name,
        bool(pwd.getpwuid(os.getuid())),
        time.strftime("%z", time.localtime(10**9)),
    )


@case
def own_settings() -> object:
    set_death_signal = 1
    os.sync()
    with mmap.mmap(-1, 4096) as page:
        address = ctypes.c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(page)))
        return (
            libc.mlock(address, 4096),
            libc.prctl(set_death_signal, signal.SIGKILL),
            libc.personality(-1) >= 0,
        )


@case
def own_description() -> object:
    return [bool(Path("/proc", process, "statm").read_text()) for process in ("self", str(os.getpid()))]


@case
def owners() -> object:
    Path("owned").touch()
    os.symlink("absent", "dangling")
    me = os.stat("owned").st_uid
    return [
        attempt(lambda: os.chown("absent", 0, 0)),
        attempt(lambda: os.chown("dangling", -1, -1)),
        attempt(lambda: os.lchown("dangling", -1, -1)),
        attempt(lambda: os.chown("owned/", -1, -1)),
        attempt(lambda: os.chown("owned", me, -1)),
        attempt(lambda: os.chown("owned", 0, 0)),
        attempt(lambda: os.fchown(900, -1, -1)),
        os.path.ismount("owned"),
    ]


@case
def cloning() -> object:
    ficlone = 0x40049409
    Path("source").write_text("text")
    with open("source") as source, open("clone", "w") as clone:
        return attempt(lambda: fcntl.ioctl(clone, ficlone, source.fileno())) in (0, "ENOTSUP", "EXDEV")


@case
def replacing_with_a_temporary_file() -> object:
    Path("report").write_text("old")
    with tempfile.NamedTemporaryFile("w", delete=False) as new:
        new.write("new" * 2_000_000)
    os.utime(new.name, (1, 2))
    os.replace(new.name, "report")
    status = os.stat("report")
    return (
        status.st_size,
        oct(status.st_mode),
        status.st_mtime,
        os.path.exists(new.name),
        list(Path().glob(".*")),
    )


@case
def moving_an_open_file() -> object:
    with tempfile.NamedTemporaryFile("w", delete=False) as new:
        attempt(lambda: os.replace(new.name, "late"))
        new.write("late")
    if os.path.exists(new.name):
        shutil.move(new.name, "late")
    return Path("late").read_text()


@case
def moving_between_folders() -> object:
    results = []
    for top in Path(), Path(tempfile.mkdtemp()):
        (top / "a/inner").mkdir(parents=True)
        (top / "b").mkdir()
        (top / "a/file").touch()
        os.link(top / "a/file", top / "b/twin")
        for name in "file", "inner":
            os.rename(top / "a" / name, top / "b" / name)
        results.append(sorted(os.listdir(top / "b")))
    return results


@case
def large_reservation() -> object:
    no_access = 0
    with mmap.mmap(-1, 10 << 30, mmap.MAP_PRIVATE, no_access) as reserved:
        return len(reserved)


@case
def folders_made_by_rival_threads() -> object:
    failures = set()

    def make(own: str) -> None:
        for number in range(40):
            failures.add(attempt(lambda: os.makedirs(f"{number}/{own}")))  # noqa: B023
            failures.add(attempt(lambda: os.mkdir(f"{number + 1}/early{own}")))  # noqa: B023

    rivals = [threading.Thread(target=make, args=(own,)) for own in "abc"]
    for step in threading.Thread.start, threading.Thread.join:
        for rival in rivals:
            step(rival)
    return failures - {None, "ENOENT"}


@case
def signalling_a_group() -> object:
    wait = f"import subprocess as s; s.Popen([{sys.executable!r}, '-c', 'print(flush=True); input()']).wait()"
    command = [sys.executable, "-c", wait]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
    ) as child:
        assert child.stdout and child.stdout.readline() and os.getpgid(child.pid) == child.pid != os.getpgrp()
        os.killpg(child.pid, signal.SIGTERM)
        return child.stdout.read(), child.wait()  # the output ends only if the grandchild does


@case
def reopening_a_redirected_stream() -> object:
    with open("log", "w") as log:
        subprocess.run(
            [sys.executable, "-c", "open('/dev/stdout', 'a').write('text')"], stdout=log, check=True
        )
    return Path("log").read_text()


@case
def waiting_for_a_pipe_until_a_signal() -> object:
    os.mkfifo("pipe")
    signal.signal(signal.SIGALRM, lambda *_: os.stat("absent"))
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    return attempt(lambda: open("pipe")), os.remove("pipe")


for each in cases:
    print(each.__name__, attempt(each))
