"""Makes printing many lines cheap, and still loses none when the program is killed.

Each line is normally one system call. In a burst of lines it is copied into memory that the supervisor shares
and reads, also after the program's death. The burst ends before anything that could write to the same pipe or
change where stdout leads, and the supervisor reads the spool before the pipe, so the order stays.
"""

import _thread
import posix
import sys
from time import monotonic

from gate_driver import TYPE_CHECKING, part

if TYPE_CHECKING:
    from typing import Any

# So many writes within so many seconds start a burst.
BURST_WRITES, BURST_SECONDS = 2000, 0.5


class Spool:
    """Stands in for methods of the real streams, so that they keep their type and identity."""

    def __init__(self) -> None:
        stream: Any = sys.stdout
        self.stream = stream
        self.errors: Any = sys.stderr.buffer
        self.pipe, self.pid = posix.fstat(1).st_ino, posix.getpid()
        self.memory: Any = None
        self.replaced: list[tuple[object, str]] = []
        self.hooked = False
        if not self.stream.write_through:
            self.count()

    def count(self) -> None:
        stream, now = self.stream, monotonic
        write, writes, began = type(stream).write, 0, now()

        def counted(text: str) -> object:
            nonlocal writes, began
            writes += 1
            if writes == BURST_WRITES:
                if now() - began < BURST_SECONDS:
                    self.enter()
                writes, began = 0, now()
            return write(stream, text)

        stream.write = counted

    def enter(self) -> None:
        try:
            if self.memory is not None or not self.is_sole_writer():
                return
            self.stream.buffer.flush()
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
        vars(stream).pop("write", None)
        buffer.write, buffer.flush = write, tuple  # which is the cheapest call that does nothing
        self.replaced = [(buffer, "write"), (buffer, "flush")]
        for owner, name in (stream, "flush"), (stream, "fileno"), (self.errors, "write"):
            self.leave_before(owner, name)

    def is_sole_writer(self) -> bool:
        stream = self.stream
        if _thread._count() or not stream.line_buffering or posix.fstat(1).st_ino != self.pipe:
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
            if "write" not in self.stream.__dict__:
                self.count()


def open_memory() -> "Any":
    part("imports")
    import mmap

    descriptor = part("link").ask_for_file("spool")
    try:
        return mmap.mmap(descriptor, 0)
    finally:
        posix.close(descriptor)
