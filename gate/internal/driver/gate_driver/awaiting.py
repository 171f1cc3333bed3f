"""Runs the steps that use await outside a function, all on one event loop, so that tasks outlast a step."""

import asyncio

from gate_driver import TYPE_CHECKING, job

if TYPE_CHECKING:
    from typing import Any, Coroutine

loop = asyncio.new_event_loop()


def run(step: "Coroutine[Any, Any, object]") -> object:
    global loop
    if loop.is_closed():
        loop = asyncio.new_event_loop()
    task = loop.create_task(step)
    try:
        return loop.run_until_complete(task)
    except BaseException as error:
        if not task.done():  # an interrupted step must not go on during the next
            task.cancel()
            loop.run_until_complete(asyncio.wait([task]))
        if not task.cancelled():
            task.exception()  # which keeps asyncio from reporting it a second time
        entry = error.__traceback__
        while entry and entry.tb_frame.f_code.co_filename != job["filename"]:
            entry = entry.tb_next
        raise error.with_traceback(entry)  # noqa: B904 (it is the same exception)
