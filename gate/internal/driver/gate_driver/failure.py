"""Shows an uncaught exception as Python would, without the driver's frames."""

import sys

from gate_driver import TYPE_CHECKING, part, sources

if TYPE_CHECKING:
    from types import FrameType, TracebackType


def hide_driver(error: BaseException) -> None:
    """Prepare for error to end the interpreter, which then picks the exit code."""
    hook = sys.excepthook
    # Showing it may import modules, which makes some versions forget that they should die of SIGINT.
    early = isinstance(error, KeyboardInterrupt)
    if early:
        show(error)

    def excepthook(kind: object, value: BaseException, traceback: object) -> None:
        sys.excepthook = hook
        if not early:
            show(value)

    sys.excepthook = excepthook


def show(error: BaseException) -> None:
    files = strip(error)
    sys.last_type, sys.last_value, sys.last_traceback = type(error), error, error.__traceback__
    if sys.excepthook is not sys.__excepthook__:
        sys.excepthook(type(error), error, error.__traceback__)
        return
    # The built-in printer needs no import and suggests names, but old ones read lines from the disk.
    if sys.version_info >= (3, 13) or not all(map(same_on_disk, files & sources.keys())):
        try:
            part("imports")
            import traceback

            return traceback.print_exception(type(error), error, error.__traceback__)
        except Exception:
            pass
    sys.__excepthook__(type(error), error, error.__traceback__)


def same_on_disk(filename: str) -> bool:
    try:
        with open(filename, encoding="utf-8") as file:
            return file.read(len(sources[filename]) + 1) == sources[filename]
    except (OSError, ValueError):
        return False


def strip(error: BaseException) -> "set[str]":
    """Drop the driver's frames from error and all that it is chained to, and return the files that remain."""
    files = set()
    seen = set()
    waiting: list[object] = [error]
    while waiting:
        current = waiting.pop()
        if not isinstance(current, BaseException) or id(current) in seen:
            continue
        seen.add(id(current))
        waiting += current.__cause__, current.__context__
        members = getattr(current, "exceptions", None)
        if isinstance(members, tuple):
            waiting += members
        following = None
        for entry in reversed(entries(current)):
            if not is_machinery(entry.tb_frame):
                entry.tb_next, following = following, entry
                files.add(entry.tb_frame.f_code.co_filename)
        BaseException.with_traceback(current, following)
    return files


def is_machinery(frame: "FrameType") -> bool:
    """Python leaves its import system out of tracebacks too, except where the driver stands in between."""
    package = str(frame.f_globals.get("__name__")).partition(".")[0]
    return package == "gate_driver" or frame.f_code.co_filename.startswith("<frozen importlib._bootstrap")


def entries(error: BaseException) -> "list[TracebackType]":
    found = []
    entry = error.__traceback__
    while entry:
        found.append(entry)
        entry = entry.tb_next
    return found
