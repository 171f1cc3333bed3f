"""What happens in the caller's process while its code runs: calls of tools, and streamed output."""

from __future__ import annotations

import asyncio
import builtins
import contextlib
import contextvars
import inspect
import queue
import threading
from concurrent.futures import Future
from typing import Any, Awaitable, Callable, Mapping

from ._results import GateError
from ._values import Decoder, Encoder, TooLarge, shorten

Tools = Mapping[str, Callable[..., Any]]
OnOutput = Callable[["Output"], object]

MAX_RESULT = 16 << 20
MAX_MESSAGE = 1 << 16


class Output(str):
    """A piece of what the code printed."""

    stream: str
    """"stdout" or "stderr"."""


def check_tools(tools: Tools | None) -> Tools:
    if tools is not None and not (
        isinstance(tools, Mapping) and all(isinstance(name, str) and callable(tools[name]) for name in tools)
    ):
        raise TypeError('tools must map names to functions, as in {"search": search}')
    return dict(tools or {})


class LiveRun:
    """One run or step, from its request to its result.

    Each call of a tool gets a thread, so that one which hangs cannot keep the caller past gate's bound.
    `on_output` is called where the caller waits. If it raises, the run is cancelled.
    """

    def __init__(self, call: Callable[..., Future[Any]], tools: Tools, on_output: OnOutput | None) -> None:
        if on_output is not None and not callable(on_output):
            raise TypeError("on_output must be a function that takes a text")
        self._call, self._tools, self._on_output = call, tools, on_output
        self._loop: asyncio.AbstractEventLoop | None = None

    def wait(self, method: str, **params: object) -> Any:
        inbox: queue.SimpleQueue[object] = queue.SimpleQueue()
        future = self._start(method, params, inbox.put)
        try:
            for event in iter(inbox.get, future):
                outcome = self._handle(event)
                if inspect.isawaitable(outcome):
                    asyncio.run(_awaited(outcome))
            return future.result()
        finally:
            future.cancel()

    async def wait_async(self, method: str, **params: object) -> Any:
        loop = self._loop = asyncio.get_running_loop()
        inbox: asyncio.Queue[object] = asyncio.Queue()

        def post(event: object) -> None:
            with contextlib.suppress(RuntimeError):  # the loop has closed, and nobody waits
                loop.call_soon_threadsafe(inbox.put_nowait, event)

        future = self._start(method, params, post)
        try:
            while (event := await inbox.get()) is not future:
                outcome = self._handle(event)
                if inspect.isawaitable(outcome):
                    await outcome
            return future.result()
        finally:
            future.cancel()

    def _start(self, method: str, params: dict[str, object], post: Callable[[object], None]) -> Future[Any]:
        self._post = post
        live = {"tools": list(self._tools) or None, "stream": self._on_output is not None}
        future = self._run = self._call(method, listener=post, **params, **live)
        future.add_done_callback(post)
        return future

    def _handle(self, event: Any) -> object:
        if isinstance(event, BaseException):
            raise event
        if "tool_call" in event:
            work = (self._serve, event["tool_call"])
            threading.Thread(target=contextvars.copy_context().run, args=work, daemon=True).start()
        elif "output" in event and self._on_output is not None:
            text = Output(event["output"]["text"])
            text.stream = event["output"]["stream"]
            return self._on_output(text)
        return None

    def _serve(self, call: dict[str, Any]) -> None:
        def answer(**fields: object) -> None:
            try:
                self._call("tool.answer", run=call["run"], number=call["number"], answer=fields).result()
            except GateError as error:
                if error.code != "not_found":  # which means that gate has given the call up
                    raise

        def send(result: object) -> None:
            try:
                plain, types = Encoder(MAX_RESULT).encode(result)
                answer(value=plain, types=types)
            except (TooLarge, GateError) as error:
                if isinstance(error, GateError) and error.code != "too_large":
                    raise
                raise ValueError(f"the result of {call['name']}() is too large; ask it for less") from None

        try:
            try:
                send(self._invoke(call))
            except Exception as error:
                answer(error=_describe(error))
        except BaseException as error:  # such as SystemExit from a tool, or a server that has gone
            self._post(error)

    def _invoke(self, call: dict[str, Any]) -> object:
        kwargs = {key: call["kwargs"][key] for key in call.get("order", call["kwargs"])}
        plain = {"args": call["args"], "kwargs": kwargs}
        arguments = Decoder(lenient=True).decode(plain, call.get("types"))
        result = self._tools[call["name"]](*arguments["args"], **arguments["kwargs"])
        if not inspect.isawaitable(result):
            return result
        if self._loop is None:
            return asyncio.run(_awaited(result))
        running = asyncio.run_coroutine_threadsafe(_awaited(result), self._loop)
        self._run.add_done_callback(lambda _: running.cancel())  # at once, if the run is already over
        return running.result()


async def _awaited(awaitable: Awaitable[object]) -> object:
    return await awaitable


def _describe(error: Exception) -> dict[str, str]:
    """Give an exception's name and message. Its traceback would show the harness's source to the model."""
    base = next(kind for kind in type(error).__mro__ if getattr(builtins, kind.__name__, None) is kind)
    message = str(error.args[0] if isinstance(error, KeyError) and error.args else error)
    message = shorten(message, MAX_MESSAGE).encode("utf-8", "backslashreplace").decode()
    return {"type": type(error).__name__, "base": base.__name__, "message": message}
