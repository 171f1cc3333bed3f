"""Keeps stdout and stderr in the order in which they were written, and in working order between steps."""

import io
import posix
import sys
from time import monotonic, sleep

from gate_driver import TYPE_CHECKING, job, part

if TYPE_CHECKING:
    from typing import Any

FIONREAD = 0x541B
# A program that keeps changing between the two streams is slowed by no more than this many seconds a step.
PATIENCE = 2.0

# The inode behind each of the two descriptors.
pipes: "dict[int, int]" = {}
waited = 0.0


def begin() -> None:
    pipes.update({descriptor: posix.fstat(descriptor).st_ino for descriptor in (1, 2)})
    keep_order()


def keep_order() -> None:
    """Write to stderr only while stdout's pipe is empty, so that when both hold text, stderr's is older."""
    stream: Any = sys.__stderr__
    raw = getattr(stream.buffer, "raw", stream.buffer)
    write, failure = raw.write, Exception  # by then even the built-in names may be gone

    def write_in_turn(data: bytes) -> object:
        try:
            flush(sys.__stdout__)
            await_reader(1)
        except failure:
            pass  # the stack is full, or Python is ending, and the text matters more than its place
        return write(data)

    if job["ordered"]:
        raw.write = write_in_turn


def settle() -> None:
    """Let all output so far reach the supervisor."""
    flush(sys.__stdout__, sys.__stderr__)
    if job["ordered"]:
        await_reader(1)
        await_reader(2)


def flush(*streams: "Any") -> None:
    for stream in streams:
        try:
            stream.flush()
        except Exception:
            pass  # it is closed, or in the middle of a write


def await_reader(descriptor: int) -> None:
    global waited
    try:
        if "fcntl" not in sys.modules:
            part("imports")
        import fcntl

        while waited < PATIENCE and any(fcntl.ioctl(descriptor, FIONREAD, bytes(4))):
            if posix.fstat(descriptor).st_ino != pipes[descriptor]:
                return
            began = monotonic()
            sleep(0.00002)
            waited += monotonic() - began
    except OSError:
        pass  # the program has redirected the stream


class Keeper:
    """Puts back the stdout and stderr that a step replaced, closed or redirected."""

    def __init__(self) -> None:
        self.streams = {name: getattr(sys, name) for name in ("stdout", "stderr")}
        self.copies = {descriptor: posix.dup(descriptor) for descriptor in pipes}
        # A wrapper closes its buffer when it is collected, and the buffer may be the real stream's.
        self.wrappers: list[object] = []

    def restore(self) -> None:
        global waited
        waited = 0.0
        flush(sys.stdout, sys.__stdout__, sys.stderr, sys.__stderr__)
        for descriptor, name in (1, "stdout"), (2, "stderr"):
            self.reconnect(descriptor)
            current, stream = getattr(sys, name, None), self.streams[name]
            if not is_open(stream):
                errors = "backslashreplace" if name == "stderr" else "surrogateescape"
                stream = self.streams[name] = open(descriptor, "w", 1, "utf-8", errors, closefd=False)
                setattr(sys, f"__{name}__", stream)
                if name == "stderr":
                    keep_order()
            elif current is not stream and is_open(current) and wraps(current, stream):
                self.wrappers.append(current)
            setattr(sys, name, stream)

    def reconnect(self, descriptor: int) -> None:
        if not is_pipe(descriptor, descriptor) and is_pipe(self.copies[descriptor], descriptor):
            posix.dup2(self.copies[descriptor], descriptor)


def is_pipe(descriptor: int, original: int) -> bool:
    try:
        return posix.fstat(descriptor).st_ino == pipes[original]
    except OSError:
        return False


def is_open(stream: "Any") -> bool:
    try:
        return not stream.closed
    except Exception:  # it is detached, or no stream at all
        return False


def wraps(wrapper: object, stream: "Any") -> bool:
    """Say whether collecting wrapper could close stream, by way of its buffer or its descriptor."""
    try:
        return isinstance(wrapper, io.IOBase) and wrapper.fileno() == stream.fileno()
    except (OSError, ValueError):
        return False
