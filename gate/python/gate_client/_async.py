"""The asyncio client. Its methods mean what they do in the blocking one."""

from __future__ import annotations

import asyncio
import contextlib
from typing import Any, Generator, Mapping, Sequence

from ._client import Amount, Client, as_bytes, check_bound, file_names
from ._live import OnOutput, Tools, check_tools
from ._results import GateError, HistoryEntry, Result, read_entry, read_result


class AsyncGate(Client):
    """Gate for asyncio. Cancelling a task cancels its run.

    The constructor does not wait for gate, so a bad option is raised by `async with` or by the first call.
    """

    async def check(self, code: str, *, path: str | None = None) -> Result:
        """Judge code without running it."""
        return read_result(await self._ask("check", **self._check_request(code, path)))

    async def run(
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
        """Judge code and, unless it is denied, run it in a fresh sandbox."""
        request = self._request(code, inputs, limits, args, stdin)
        return read_result(await self._live(on_output, tools).wait_async("run", prelude=prelude, **request))

    async def run_module(
        self,
        module: str,
        *,
        args: Sequence[str] = (),
        on_output: OnOutput | None = None,
        **limits: Amount | None,
    ) -> Result:
        """Run a module as `python -m` does, such as pytest on the workspace's tests."""
        request = self._request("", None, limits, args)
        return read_result(await self._live(on_output).wait_async("run", module=module, **request))

    def repl(self, *, prelude: str | None = None, tools: Tools | None = None) -> AsyncREPL:
        """Make an interpreter that keeps its names between steps. Use it in `async with`, or await it."""
        return AsyncREPL(self, prelude, check_tools(tools))

    async def put_file(self, path: str, data: bytes | str) -> None:
        """Write a file of the workspace."""
        await self._ask("files.put", file=path, data=as_bytes(data))

    async def get_file(self, path: str) -> bytes:
        """Read a file of the workspace."""
        return bytes(await self._ask("files.get", file=path))

    async def list_files(self) -> list[str]:
        """List the workspace's regular files."""
        return file_names(await self._ask("files.list"))

    async def delete_file(self, path: str) -> None:
        """Remove a file or a whole folder of the workspace."""
        await self._ask("files.delete", file=path)

    async def history(self) -> list[HistoryEntry]:
        """List what runs and steps have changed in the workspace, newest first."""
        return [read_entry(item) for item in (await self._ask("history.list"))["entries"]]

    async def diff(self, entry: str = "latest") -> str:
        """Show the changes of the entry with this id as a unified diff."""
        return str((await self._ask("history.diff", entry=entry))["diff"])

    async def undo(self, entry: str = "latest", *, force: bool = False) -> HistoryEntry:
        """Restore what an entry changed or deleted, and remove what it made."""
        return read_entry(await self._ask("history.undo", entry=entry, force=force))

    async def apply(self, entry: str = "latest", *, force: bool = False) -> HistoryEntry:
        """Make the changes that an entry set aside."""
        return read_entry(await self._ask("history.apply", entry=entry, force=force))

    async def close(self) -> None:
        """End every run and REPL of this gate, and the gate process."""
        await asyncio.get_running_loop().run_in_executor(None, self._close)

    async def _ask(self, method: str, **params: object) -> Any:
        return await asyncio.wrap_future(self._call(method, None, **params))

    async def __aenter__(self) -> AsyncGate:
        try:
            await self._ask("ready")
        except BaseException:
            await self.close()
            raise
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()


class AsyncREPL:
    """One sandboxed interpreter, from AsyncGate.repl. Steps run in the order in which they were started."""

    def __init__(self, gate: AsyncGate, prelude: str | None, tools: Tools) -> None:
        self._gate = gate
        self._tools = tools
        self._prelude = prelude
        self._handle: str | None = None
        self._turn = asyncio.Lock()

    async def run(
        self,
        code: str,
        *,
        inputs: Mapping[str, Any] | None = None,
        tools: Tools | None = None,
        on_output: OnOutput | None = None,
        **limits: Amount | None,
    ) -> Result:
        """Judge a step with the names that earlier steps left and, unless it is denied, run it."""
        request = self._gate._request(code, inputs, limits)
        live = self._gate._live(on_output, self._tools, tools)
        async with self._turn:
            await self._open()
            return read_result(await live.wait_async("repl.run", repl=self._handle, **request))

    async def bind(self, variables: Mapping[str, Any] | None = None, /, **more: object) -> None:
        """Set variables without running any code."""
        check_bound(await self.run("", inputs={**(variables or {}), **more}))

    async def interrupt(self) -> None:
        """Raise KeyboardInterrupt in the running step."""
        await self._ask("repl.interrupt")

    async def reset(self) -> None:
        """Forget all names. Files stay."""
        await self._ask("repl.reset")

    async def close(self) -> None:
        """End the interpreter, unless it has already gone."""
        with contextlib.suppress(GateError):
            await self._ask("repl.close")

    async def _open(self) -> None:
        if self._handle is None:
            self._handle = (await self._gate._ask("repl.open", prelude=self._prelude))["id"]

    async def _ask(self, method: str, **params: object) -> Any:
        return self._handle and await self._gate._ask(method, repl=self._handle, **params)

    def __await__(self) -> Generator[Any, None, AsyncREPL]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> AsyncREPL:
        async with self._turn:
            await self._open()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()
