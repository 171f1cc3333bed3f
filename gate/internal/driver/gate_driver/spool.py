"""Makes printing many lines cheap, and still loses none when the program is killed.

Each line is normally one system call. In a burst of lines it is copied into memory that the supervisor shares
and reads, also after the program's death. The burst ends before anything that could write to the same pipe or
change where stdout leads, and the supervisor reads the spool before the pipe, so the order stays.
"""

import _thread
import posix
import sys
from time import monotonic

from gate_driver import TYPE_CHECKING, built_in, part

if TYPE_CHECKING:
    from typing import Any

# So many lines within so many seconds start a burst.
BURST_LINES, BURST_SECONDS = 1000, 0.5


class Spool:
    """Stands in for methods of the real streams, so that they keep their type and identity."""

    def __init__(self) -> None:
        stream: Any = sys.stdout
        self.stream, self.buffer = stream, stream.buffer
        self.errors: Any = sys.stderr.buffer
        self.pipe, self.pid = posix.fstat(1).st_ino, posix.getpid()
        self.memory: Any = None
        self.replaced: list[tuple[object, str]] = []
        self.hooked = False
        self.cycle, self.call = built_in("itertools").cycle, built_in("_operator").methodcaller("__call__")
        if not self.stream.write_through:
            self.count()

    def count(self) -> None:
        """Count lines by their flushes, and in C, so that no frame of the driver's shows in a debugger."""
        buffer, is_finalizing = self.buffer, sys.is_finalizing
        flush, began = type(buffer).flush.__get__(buffer), monotonic()

        def flush_and_look() -> None:
            nonlocal began
            flush()
            if not is_finalizing():
                caller = sys._getframe().f_back
                flushes_itself = caller is None or "flush" in caller.f_code.co_names
                if monotonic() - began < BURST_SECONDS and not flushes_itself:
                    self.enter()
                began = monotonic()

        buffer.flush = map(self.call, self.cycle([flush] * (BURST_LINES - 1) + [flush_and_look])).__next__

    def enter(self) -> None:
        try:
            if self.memory is not None or not self.is_sole_writer() or sys.gettrace() or sys.getprofile():
                return
            memory = open_memory()
        except Exception:
            return  # there is no spool to be had, and lines go on as before
        if not self.hooked:
            self.hooked = True
            sys.addaudithook(self.on_event)
        stream, buffer, put = self.stream, self.stream.buffer, memory.write

        def write(data: bytes) -> object:
            try:
                if type(data) is bytes and 0 not in data:  # the spool ends at its first zero
                    return put(data)
            except ValueError:  # it is full
                return self.renew(data)
            self.leave()
            return buffer.write(data)

        self.memory = memory
        buffer.write = write
        vars(buffer).pop("flush", None)
        self.replaced = [(buffer, "write")]
        for owner, name in (stream, "flush"), (stream, "fileno"), (self.errors, "write"):
            self.leave_before(owner, name)

    def is_sole_writer(self) -> bool:
        stream = self.stream
        if _thread._count() or sys.stdout is not stream or not stream.line_buffering:
            return False
        if "write" in vars(stream.buffer) or posix.fstat(1).st_ino != self.pipe:
            return False
        try:
            posix.waitid(posix.P_ALL, 0, posix.WEXITED | posix.WNOHANG | posix.WNOWAIT)
        except ChildProcessError:
            return posix.getpid() == self.pid
        return False

    def leave_before(self, owner: object, name: str) -> None:
        method = getattr(owner, name)

        def leaving(*arguments: object) -> object:
            self.leave()
            return method(*arguments)

        if name not in vars(owner):
            setattr(owner, name, leaving)
            self.replaced.append((owner, name))

    def on_event(self, event: str, args: object) -> None:
        """Whatever starts a process or a thread, or opens a file, raises an audit event first."""
        if self.memory is not None and event != "builtins.id":
            self.leave()

    def renew(self, data: bytes) -> object:
        self.leave()
        written = self.stream.buffer.write(data)
        self.stream.buffer.flush()  # which raises if the reader has gone
        self.enter()
        return written

    def leave(self) -> None:
        memory, self.memory = self.memory, None
        if memory is not None:
            for owner, name in self.replaced:
                owner.__dict__.pop(name, None)
            memory.close()
            self.count()


def open_memory() -> "Any":
    part("imports")
    import mmap

    descriptor = part("link").ask_for_file("spool")
    try:
        return mmap.mmap(descriptor, 0)
    finally:
        posix.close(descriptor)
