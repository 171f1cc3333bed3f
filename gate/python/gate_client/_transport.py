"""What the local and the remote transport share."""

from __future__ import annotations

import json
import os
import weakref
from abc import ABC, abstractmethod
from concurrent.futures import Future
from typing import Any, Callable

from ._results import GateError

Listener = Callable[[Any], None]


class Transport(ABC):
    """Carries calls to gate. Nothing but close blocks, so one transport serves threads and asyncio."""

    def __init__(self) -> None:
        _transports.add(self)

    @abstractmethod
    def call(self, method: str, params: dict[str, Any], listener: Listener | None = None) -> Future[Any]:
        """Start a call, which cancelling the future cancels. `listener` gets events, and must not block."""

    @abstractmethod
    def close(self) -> None:
        """Cancel the calls in progress and release everything."""

    @abstractmethod
    def disown(self) -> None:
        """In a forked child, let go of what belongs to the parent without disturbing it."""


_transports: weakref.WeakSet[Transport] = weakref.WeakSet()


def _disown_all() -> None:
    for transport in list(_transports):
        transport.disown()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_all)


def encode(message: object) -> bytes:
    try:
        # Escaped, a lone surrogate would reach gate as U+FFFD, and other code would run than was sent.
        return json.dumps(message, ensure_ascii=False, allow_nan=False).encode()
    except ValueError as error:
        raise GateError(f"the request has no JSON form: {error}", "bad_request") from error


def decode(data: bytes) -> Any:
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        raise GateError(f"cannot read gate's answer: {error}") from error


def settle(future: Future[Any], outcome: object) -> None:
    """Give a future its result or its exception, unless it was cancelled."""
    if not future.set_running_or_notify_cancel():
        return
    if isinstance(outcome, Exception):
        future.set_exception(outcome)
    else:
        future.set_result(outcome)


def closed_error() -> GateError:
    return GateError("this Gate is closed", "closed")
