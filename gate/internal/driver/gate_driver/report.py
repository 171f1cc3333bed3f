"""Tells the supervisor what the code left behind: its value, its exception and its figures."""

import _ast
import io
import os
import sys

import gate_driver
from gate_driver import TYPE_CHECKING, free_a_descriptor, job, link, part, patches

if TYPE_CHECKING:
    from typing import Any

MAX_REPR = 1 << 16
MAX_MESSAGE = 1 << 10

# The exit code that the latest ending stands for.
exit_code: "int | None" = None


def watch() -> None:
    """Start to collect figures."""
    patches.add("matplotlib.pyplot")
    if "matplotlib.pyplot" in sys.modules:
        capture_shown_figures(sys.modules["matplotlib.pyplot"])


def evaluate() -> object:
    """Run the code, and return the value of its last statement if that is an expression."""
    text, filename = job["text"], job["filename"]
    try:
        tree: Any = compile(text, filename, "exec", _ast.PyCF_ONLY_AST)
        last = None
        if tree.body and isinstance(tree.body[-1], _ast.Expr):
            last = compile(_ast.Expression(tree.body.pop().value), filename, "eval")
        body = compile(tree, filename, "exec")
        del tree
    except RecursionError:  # text may nest more deeply than tree objects can
        body, last = compile(text, filename, "exec"), None
    exec(body, vars(gate_driver.main))
    return eval(last, vars(gate_driver.main)) if last else None


def ended(value: object, error: "BaseException | None") -> None:
    """Report how the code ended. No failure here may change that."""
    global exit_code
    exit_code = exit_code_of(error)
    try:
        if error is not None:
            free_a_descriptor(error)
            line = line_of(error, job["filename"])
            link.ask("exception", type(error).__name__, message_of(error), str(line))
        if value is not None:
            link.ask("value", *describe(value))
        if "matplotlib.pyplot" in sys.modules and not isinstance(error, KeyboardInterrupt):
            send_figures(sys.modules["matplotlib.pyplot"])
    except Exception:
        pass


def exit_code_of(error: "BaseException | None") -> int:
    if isinstance(error, SystemExit):
        return 0 if error.code is None else error.code & 0xFF if isinstance(error.code, int) else 1
    return 0 if error is None else 130 if isinstance(error, KeyboardInterrupt) else 1


def line_of(error: BaseException, filename: str) -> int:
    if isinstance(error, SyntaxError) and error.filename == filename:
        return error.lineno or 0
    entries = part("failure").entries(error)
    lines = [entry.tb_lineno for entry in entries if entry.tb_frame.f_code.co_filename == filename]
    return lines[-1] or 0 if lines else 0


def message_of(error: BaseException) -> str:
    try:
        return shorten(str(error), MAX_MESSAGE)
    except Exception:
        return ""


def summary(error: BaseException) -> str:
    return f"{type(error).__name__}: {message_of(error)}"


def shorten(text: str, size: int) -> str:
    return text if len(text) <= size else f"{text[:size]}... ({len(text) - size} more characters)"


def describe(value: object) -> "tuple[str, str]":
    """Return the value's repr and its JSON form, which is empty if it has none or is too large."""
    try:
        text = shorten(repr(value), MAX_REPR)
    except Exception as error:
        text = f"<{type(value).__name__} whose repr raised {summary(error)}>"
    try:
        part("imports")
        import json

        encoded = json.dumps(value, allow_nan=False, default=plain, separators=(",", ":"))
    except Exception:
        encoded = ""
    return text, encoded if len(encoded) <= job["max_result"] else ""


def plain(value: "Any") -> object:
    """Turn numpy's scalars and arrays into Python's."""
    if type(value).__module__ == "numpy" and value.size <= job["max_result"] // 2:
        return value.tolist()
    raise TypeError


def capture_shown_figures(pyplot: "Any") -> None:
    """Make show() hand over the open figures and close them, as a notebook does."""
    save = pyplot.Figure.savefig

    def show(*args: object, **kwargs: object) -> None:
        send_figures(pyplot)

    def savefig(figure: "Any", fname: object, *args: object, **kwargs: object) -> None:
        save(figure, fname, *args, **kwargs)
        if isinstance(fname, (str, os.PathLike)):
            figure.gate_saved_as, figure.stale = os.path.realpath(fname), False

    pyplot.show, pyplot.Figure.savefig = show, savefig


def is_among_files(figure: "Any") -> bool:
    """Say whether the figure, as it is now, will come back as one of the workspace's files."""
    path = getattr(figure, "gate_saved_as", "")
    wanted = path.startswith(job["workspace"] + "/") and path.lower().endswith(".png")
    return bool(wanted and not figure.stale and os.path.isfile(path))


def send_figures(pyplot: "Any") -> None:
    for number in pyplot.get_fignums():
        figure = pyplot.figure(number)
        png = io.BytesIO()
        try:
            if len(figure.get_children()) == 1 or is_among_files(figure):  # an empty one has its background
                continue
            figure.savefig(png, format="png")
        except Exception as error:
            link.ask("note", f"figure {number} could not be drawn: {summary(error)}")
            continue
        finally:
            pyplot.close(figure)
        link.ask("figure", str(png.tell()), png.getvalue() if png.tell() <= job["max_result"] else b"")


def flush_files() -> None:
    """Write out what every open file holds, for an exit that may not get to finalise them."""
    import gc

    for thing in gc.get_objects():
        if issubclass(type(thing), (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)):
            try:
                thing.flush()
            except Exception:
                pass  # it is closed, or Python reports the error when it finalises the file
