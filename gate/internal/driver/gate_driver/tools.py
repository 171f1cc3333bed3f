"""Stands in for the functions that run in the harness's process."""

import builtins
import json

from gate_driver import TYPE_CHECKING, job, link, part

if TYPE_CHECKING:
    from typing import Any, Callable

values = part("values")


def stand_in(name: str) -> "Callable[..., object]":
    def tool(*args: object, **kwargs: object) -> object:
        return call(name, {"args": list(args), "kwargs": kwargs, "order": list(kwargs)})

    # These let pickle find it by name, as a process pool needs.
    tool.__name__ = tool.__qualname__ = name
    tool.__module__ = "__main__"
    return tool


def call(name: str, arguments: object) -> object:
    try:
        plain, types = part("report").as_json(arguments)
    except values.TooLarge as error:
        limit = f"a call takes {job['max_result']} bytes, so pass the name of a file"
        raise ValueError(f"cannot send the arguments of {name}(): {error}; {limit}") from None
    part("streams").settle()
    answer = link.ask("tool", name, plain, types)
    if "error" in answer:
        raise exception(answer["type"], answer["base"], answer["error"])
    return values.Decoder().decode(json.loads(answer["value"]), json.loads(answer["types"]))


def exception(name: str, base_name: str, message: str) -> Exception:
    """Make an exception of the host's name, which the built-in class that it derives from catches."""
    base: Any = getattr(builtins, base_name, None)
    if not (isinstance(base, type) and issubclass(base, Exception)):
        base = RuntimeError
    try:
        kind = base if name == base.__name__ else type(name, (base,), {"__module__": "builtins"})
        if issubclass(base, (OSError, MemoryError)):  # these would pass for the sandbox's doing
            kind = type(name, (base,), {"__module__": "host", "__reduce__": lambda own: (base, own.args)})
        error: Exception = kind(message)
        return error
    except (TypeError, ValueError):  # the class takes other arguments
        return exception(name.replace("\0", ""), base.__mro__[1].__name__, message)
