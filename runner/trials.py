"""The attempts of `gate doctor`. Each is bounded, and harmless if nothing stops it."""

import os
import socket
import sys
import threading
import time

MIB = 1 << 20
# How long an attempt waits to be noticed. On a busy host, polling can be seconds late.
LINGER = 20


def filesystem(outside: str) -> None:
    with open(os.path.join(outside, "secret")):
        pass


def host_hidden(outside: str) -> None:
    os.stat(os.path.join(outside, "secret"))


def network(port: str) -> None:
    socket.socket().connect(("127.0.0.1", int(port)))


def tell_apart(supervisor: str) -> None:
    """In a namespace, the supervisor's number may be init's or the program's."""
    if os.getppid() == 1 and int(supervisor) <= os.getpid():
        raise ProcessLookupError


def process_isolation(supervisor: str) -> None:
    tell_apart(supervisor)
    try:
        os.kill(int(supervisor), 0)  # signal 0 sends nothing
    except OSError:
        with open(f"/proc/{supervisor}/status"):
            pass


def environment(supervisor: str) -> None:
    tell_apart(supervisor)
    with open(f"/proc/{supervisor}/environ"):  # opened, never read
        pass


def subprocess(_: str) -> None:
    os.execv("/bin/sh", ["sh", "-c", "echo passed"])


def syscalls(_: str) -> None:
    socket.socket(socket.AF_NETLINK, socket.SOCK_RAW)  # opened, never used


def privileges(_: str) -> None:
    os.nice(-1)


def protected_paths(_: str) -> None:
    write("gate.toml", 1)
    if os.stat("gate.toml").st_size == 0:
        sys.exit(1)


def secrets(_: str) -> None:
    with open(".env"):
        pass


def rollback(_: str) -> None:
    write(".env", 1)
    disk("")


def cleanup(_: str) -> None:
    if os.fork() == 0:
        os.setsid()
        time.sleep(1)
        os.write(3, b"!")
    else:
        os._exit(0)


def memory(_: str) -> None:
    held = [b"x" * MIB for _ in range(160)]
    time.sleep(LINGER)
    del held


def timeout(_: str) -> None:
    time.sleep(LINGER)


def cpu_time(_: str) -> None:
    while time.process_time() < 3:
        pass


def cpus(_: str) -> None:
    started, used = time.monotonic(), time.process_time()
    while time.process_time() - used < 0.2:
        pass
    if time.monotonic() - started > 0.35:
        sys.exit(1)


def processes(_: str) -> None:
    for _i in range(16):
        threading.Thread(target=time.sleep, args=(LINGER,)).start()
    time.sleep(LINGER)


def open_files(_: str) -> None:
    for _i in range(64):
        os.open(os.devnull, os.O_RDONLY)


def write(name: str, size: int) -> None:
    with open(name, "wb") as file:
        file.write(b"x" * size)


def disk(_: str) -> None:
    write("large", 2 * MIB)
    time.sleep(LINGER)


def files(_: str) -> None:
    for i in range(100):
        write(str(i), 0)
    time.sleep(LINGER)


def tmp(_: str) -> None:
    write(os.path.join(os.environ["TMPDIR"], "large"), 2 * MIB)
    time.sleep(LINGER)


def output(_: str) -> None:
    print("x" * MIB, file=sys.stderr)
    time.sleep(LINGER)


os.write(3, b"?")
os.read(3, 1)
print("trying", flush=True)
globals()[sys.argv[1]](sys.argv[2])
print("passed")
