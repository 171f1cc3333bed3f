"""The blocking client."""

from __future__ import annotations

import contextlib
from concurrent.futures import Future
from typing import Any, Mapping, Sequence

from ._client import Amount, Client, as_bytes, check_bound, file_names
from ._live import OnOutput, Tools, check_tools
from ._results import GateError, HistoryEntry, Result, read_entry, read_result


class Gate(Client):
    """Judges and runs Python under one policy. Any number of threads may share it.

    It closes itself when it is collected and when Python exits. KeyboardInterrupt cancels a waiting call.
    """

    def _started(self) -> None:
        try:
            _wait(self._call("ready"))
        except BaseException:
            self.close()
            raise

    def check(self, code: str, *, path: str | None = None) -> Result:
        """Give the verdict that run would, and run nothing.

        With `path`, judge the code by itself as a file of that name, which may end in .md or .ipynb.
        """
        return read_result(_wait(self._call("check", **self._check_request(code, path))))

    def run(
        self,
        code: str,
        *,
        inputs: Mapping[str, Any] | None = None,
        args: Sequence[str] = (),
        stdin: str | None = None,
        prelude: str | None = None,
        tools: Tools | None = None,
        on_output: OnOutput | None = None,
        **limits: Amount | None,
    ) -> Result:
        """Judge code and, unless it is denied, run it in a fresh sandbox.

        `inputs` are values to bind as variables. `prelude` is trusted, and follows the Gate's own.
        `tools` add to the Gate's. `on_output` gets each piece of the output as it is printed.
        `limits`, such as `timeout=5`, lower the Gate's for this run.
        """
        request = self._request(code, inputs, limits, args, stdin)
        return read_result(self._live(on_output, tools).wait("run", prelude=prelude, **request))

    def run_module(
        self,
        module: str,
        *,
        args: Sequence[str] = (),
        on_output: OnOutput | None = None,
        **limits: Amount | None,
    ) -> Result:
        """Run a module as `python -m` does, such as pytest on the workspace's tests."""
        request = self._request("", None, limits, args)
        return read_result(self._live(on_output).wait("run", module=module, **request))

    def repl(self, *, prelude: str | None = None, tools: Tools | None = None) -> REPL:
        """Open an interpreter that keeps its names between steps."""
        return REPL(self, check_tools(tools), _wait(self._call("repl.open", prelude=prelude))["id"])

    def put_file(self, path: str, data: bytes | str) -> None:
        """Write a file of the workspace. Text is written as UTF-8."""
        _wait(self._call("files.put", file=path, data=as_bytes(data)))

    def get_file(self, path: str) -> bytes:
        """Read a file of the workspace. A link that leads out of it is refused."""
        return bytes(_wait(self._call("files.get", file=path)))

    def list_files(self) -> list[str]:
        """List the workspace's regular files."""
        return file_names(_wait(self._call("files.list")))

    def delete_file(self, path: str) -> None:
        """Remove a file or a whole folder of the workspace."""
        _wait(self._call("files.delete", file=path))

    def history(self) -> list[HistoryEntry]:
        """List what runs and steps have changed in the workspace, newest first."""
        return [read_entry(item) for item in _wait(self._call("history.list"))["entries"]]

    def diff(self, entry: str = "latest") -> str:
        """Show the changes of the entry with this id as a unified diff."""
        return str(_wait(self._call("history.diff", entry=entry))["diff"])

    def undo(self, entry: str = "latest", *, force: bool = False) -> HistoryEntry:
        """Restore what an entry changed or deleted, and remove what it made. Return the undo's own entry.

        If a file has been edited since, nothing changes and the error's code is "conflict", unless `force`.
        """
        return read_entry(_wait(self._call("history.undo", entry=entry, force=force)))

    def apply(self, entry: str = "latest", *, force: bool = False) -> HistoryEntry:
        """Make the changes that an entry set aside. It treats later edits as undo does."""
        return read_entry(_wait(self._call("history.apply", entry=entry, force=force)))

    def close(self) -> None:
        """End every run and REPL of this Gate, and the gate process."""
        self._close()

    def __enter__(self) -> Gate:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class REPL:
    """One sandboxed interpreter, from Gate.repl. Steps from several threads take turns."""

    def __init__(self, gate: Gate, tools: Tools, handle: str) -> None:
        self._gate = gate
        self._tools = tools
        self._handle = handle

    def run(
        self,
        code: str,
        *,
        inputs: Mapping[str, Any] | None = None,
        tools: Tools | None = None,
        on_output: OnOutput | None = None,
        **limits: Amount | None,
    ) -> Result:
        """Judge a step with the names that earlier steps left and, unless it is denied, run it."""
        live = self._gate._live(on_output, self._tools, tools)
        return read_result(
            live.wait("repl.run", repl=self._handle, **self._gate._request(code, inputs, limits))
        )

    def bind(self, variables: Mapping[str, Any] | None = None, /, **more: object) -> None:
        """Set variables without running any code."""
        check_bound(self.run("", inputs={**(variables or {}), **more}))

    def interrupt(self) -> None:
        """Raise KeyboardInterrupt in the step that another thread is waiting for."""
        self._call("repl.interrupt")

    def reset(self) -> None:
        """Forget all names. Files stay."""
        self._call("repl.reset")

    def close(self) -> None:
        """End the interpreter, unless it has already gone."""
        with contextlib.suppress(GateError):
            self._call("repl.close")

    def _call(self, method: str, **params: object) -> Any:
        return _wait(self._gate._call(method, None, repl=self._handle, **params))

    def __enter__(self) -> REPL:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _wait(future: Future[Any]) -> Any:
    try:
        return future.result()
    finally:
        future.cancel()
