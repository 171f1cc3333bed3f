"""The transport to a `gate rpc` child process. Package rpc of the gate command describes the protocol."""

from __future__ import annotations

import base64
import contextlib
import io
import itertools
import logging
import os
import queue
import re
import shutil
import subprocess
import tempfile
import threading
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from ._results import GateError
from ._transport import Listener, Transport, closed_error, decode, encode, settle

PROTOCOL = 1
EXIT_SECONDS = 30
REPLY_ID = re.compile(rb'\{"id":(\d+)[,}]')


def find_binary(binary: str | os.PathLike[str] | None) -> str:
    named = os.fspath(binary) if binary else os.environ.get("GATE_BINARY")
    found = shutil.which(named or _bundled_binary() or "gate")
    if found:
        return os.path.abspath(found)
    if named:
        source = "binary=" if binary else "GATE_BINARY"
        raise GateError(f"{source} names {named!r}, which is not an executable file", "unavailable")
    raise GateError("gate is not on PATH: install it, or set GATE_BINARY to its path", "unavailable")


def _bundled_binary() -> str | None:
    """Find the gate that came in the same wheel, which is not on PATH unless the environment is active."""
    marker = Path(__file__).with_name("bundled")
    if not marker.exists():
        return None
    # Every layout that installers use has the scripts within a few folders above the packages.
    folders = [above / scripts for above in list(marker.parents)[1:5] for scripts in ("bin", "Scripts")]
    return next(
        (str(path) for path in (folder / marker.read_text() for folder in folders) if path.is_file()), None
    )


class Local(Transport):
    """Keeps one gate process running, and replaces it if it dies."""

    def __init__(self, command: list[str], settings: dict[str, Any]) -> None:
        self._command = command
        self._settings = settings
        self._folder = os.getcwd()
        self._lock = threading.Lock()
        self._closed = False
        self._child = _Child(command, self._folder, settings)
        super().__init__()

    def call(self, method: str, params: dict[str, Any], listener: Listener | None = None) -> Future[Any]:
        with self._lock:
            if self._closed:
                raise closed_error()
            if method == "ready":
                return self._child.ready
            if self._child.has_ended():
                self._child = _Child(self._command, self._folder, self._settings)
            child = self._child
        return child.call(method, params, listener)

    def close(self) -> None:
        with self._lock:
            self._closed = True
        self._child.close()

    def disown(self) -> None:
        self._lock = threading.Lock()
        self._child.disown()


class _Child:
    """One gate process.

    A thread of its own writes, so that neither a full pipe nor a KeyboardInterrupt stops a caller in
    mid-message. There is no lock, since the garbage collector may call close on any thread at any time.
    """

    def __init__(self, command: list[str], folder: str, settings: dict[str, Any]) -> None:
        hello = encode({"id": 0, "method": "start", "params": {"protocol": PROTOCOL, **settings}})
        self.ready: Future[Any] = Future()
        self._pending = {0: self.ready}
        self._listeners: dict[int, Listener] = {}
        self._ids = itertools.count(1)
        self._failure: GateError | None = None
        self._owner = os.getpid()
        self._outbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._outbox.put(hello)
        self._log = tempfile.TemporaryFile("a+b", buffering=0)
        try:
            # In its own session, gate is spared the terminal's Ctrl-C, which cancels only the waiting call.
            self._process = subprocess.Popen(
                command,
                cwd=folder,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                start_new_session=True,
            )
        except OSError as error:
            self._log.close()
            raise GateError(f"cannot start gate: {error}", "unavailable") from error
        assert isinstance(self._process.stdin, io.FileIO) and isinstance(self._process.stdout, io.FileIO)
        self._input, self._output = self._process.stdin, self._process.stdout
        self._writer = threading.Thread(target=self._write, name="gate writer", daemon=True)
        self._reader = threading.Thread(target=self._read, name="gate reader", daemon=True)
        self._writer.start()
        self._reader.start()

    def has_ended(self) -> bool:
        return self._failure is not None or self._process.poll() is not None

    def call(self, method: str, params: dict[str, Any], listener: Listener | None) -> Future[Any]:
        number = next(self._ids)
        if "data" in params:
            params = {**params, "data": base64.b64encode(params["data"]).decode()}
        message = encode({"id": number, "method": method, "params": params})
        future: Future[Any] = Future()
        self._pending[number] = future
        if listener is not None:
            self._listeners[number] = listener
        self._outbox.put(message)

        def pass_on_cancellation(done: Future[Any]) -> None:
            if done.cancelled():
                self._outbox.put(encode({"id": number, "method": "cancel"}))

        future.add_done_callback(pass_on_cancellation)
        if self._failure is not None:  # the reader may have swept before this call was listed
            self._settle(number, self._failure)
        return future

    def close(self) -> None:
        if self._owner != os.getpid():
            return
        self._failure = self._failure or closed_error()
        self._outbox.put(None)
        if threading.current_thread() in (self._reader, self._writer):
            return
        self._reader.join(EXIT_SECONDS)
        if self._reader.is_alive():
            self._process.kill()
            self._process.wait()

    def disown(self) -> None:
        # While a fork holds the pipe open, gate would not see its client end.
        self._failure = closed_error()
        self._process.returncode = 0  # not this process's child to wait for
        for file in (self._input, self._output, self._log):
            file.close()

    def _write(self) -> None:
        # If the pipe breaks, the reader reports why.
        with self._input, contextlib.suppress(OSError):
            for message in iter(self._outbox.get, None):
                rest = memoryview(b"%b\n" % message)
                while rest:
                    rest = rest[self._input.write(rest) :]

    def _read(self) -> None:
        with io.BufferedReader(self._output, 1 << 16) as lines:
            for line in lines:
                # The id is read apart, so that an unreadable value fails only its own call.
                match = REPLY_ID.match(line)
                if not match:
                    self._failure = GateError(f"the binary does not answer as gate does: {line[:80]!r}")
                    self._process.kill()
                    break
                if line.endswith(b"\n"):
                    self._deliver(int(match[1]), line)
        self._outbox.put(None)
        code = self._process.wait()
        with self._log:
            ending = f"gate was ended by signal {-code}" if code < 0 else f"gate exited with code {code}"
            self._failure = self._failure or GateError(self._take_log() or ending)
        for number in list(self._pending):
            self._settle(number, self._failure)

    def _deliver(self, number: int, line: bytes) -> None:
        if number == 0:
            for notice in self._take_log().splitlines():
                logging.getLogger("gate_client").warning("%s", notice)
        try:
            reply = decode(line)
            if "event" in reply:
                return self._listeners.get(number, lambda _: None)(reply["event"])
            if "error" in reply:
                raise GateError(reply["error"]["message"], reply["error"]["code"])
            self._settle(number, base64.b64decode(reply["data"]) if "data" in reply else reply.get("result"))
        except GateError as error:
            self._settle(number, error)

    def _settle(self, number: int, outcome: object) -> None:
        future = self._pending.pop(number, None)
        self._listeners.pop(number, None)
        if future is not None:
            settle(future, outcome)

    def _take_log(self) -> str:
        self._log.seek(0)
        text = self._log.read(4096).decode(errors="replace").strip()
        self._log.truncate(0)
        return text
