"""Tells the supervisor what the code left behind: its value, its exception and its figures."""

import _ast
import io
import sys

import gate_driver
from gate_driver import TYPE_CHECKING, free_a_descriptor, job, link, part, patches

if TYPE_CHECKING:
    from typing import Any

MAX_MESSAGE = 1 << 10
CO_COROUTINE = 0x80
TABLE_WIDTH = 250
ADJUSTED = (
    *("matplotlib.figure", "matplotlib.pyplot", "PIL.Image", "plotly.io._renderers", "IPython.display"),
    *("pandas", "polars"),
)

# The exit code that the latest ending stands for.
exit_code: "int | None" = None


def watch() -> None:
    """Start to collect what the code shows."""
    vars(sys.modules["builtins"]).setdefault("display", display)
    part("streams").begin()
    patches.update(ADJUSTED)
    for name in ADJUSTED:
        if name in sys.modules:
            adjust(name, sys.modules[name])


def display(*things: object, **options: object) -> None:
    """Show each thing as a notebook would."""
    part("display").display(*things)


def adjust(name: str, module: "Any") -> None:
    """Suit one of the ADJUSTED modules to a reader who has no terminal and no screen."""
    if name == "pandas":
        module.set_option("display.max_columns", None, "display.width", TABLE_WIDTH)
    elif name == "polars":
        module.Config.set_tbl_cols(-1).set_tbl_width_chars(TABLE_WIDTH)
    else:
        part("display").patch(name, module)


def evaluate() -> object:
    """Bind the inputs, run the code, and return the value of its last statement if that is an expression."""
    if job["inputs"]:
        part("session").bind_inputs(vars(gate_driver.main))
    text, filename = job["text"], job["filename"]
    flags = _ast.PyCF_ALLOW_TOP_LEVEL_AWAIT if job["mode"] == "repl" else 0
    try:
        tree: Any = compile(text, filename, "exec", flags | _ast.PyCF_ONLY_AST)
        last = None
        if tree.body and isinstance(tree.body[-1], _ast.Expr):
            last = compile(_ast.Expression(tree.body.pop().value), filename, "eval", flags)
        body = compile(tree, filename, "exec", flags)
        del tree
    except RecursionError:  # text may nest more deeply than tree objects can
        body, last = compile(text, filename, "exec", flags), None
    codes = [body, last] if last else [body]
    if any(code.co_flags & CO_COROUTINE for code in codes):
        part("imports")
        return part("awaiting").run(in_turn(codes))
    for code in codes:
        value = eval(code, vars(gate_driver.main))
    return value


async def in_turn(codes: "list[Any]") -> object:
    """Run every part inside the event loop, also one that only makes the task that the next awaits."""
    for code in codes:
        value = eval(code, vars(gate_driver.main))
        if code.co_flags & CO_COROUTINE:
            value = await value
    return value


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
            send_value(value)
        if "matplotlib.pyplot" in sys.modules and not isinstance(error, KeyboardInterrupt):
            part("display").send_figures()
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
        return str(part("values").shorten(str(error), MAX_MESSAGE))
    except Exception:
        return ""


def summary(error: BaseException) -> str:
    return f"{type(error).__name__}: {message_of(error)}"


def as_json(value: object) -> "tuple[str, str]":
    """Return the value's plain form, and its types or nothing."""
    part("imports")
    import json

    values = part("values")
    plain, types = values.Encoder(job["max_result"]).encode(value)
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
    texts = encode(plain), encode(types) if types else ""
    if sum(len(text.encode()) for text in texts) > job["max_result"]:
        raise values.TooLarge("it is too large")
    return texts


def send_value(value: object) -> None:
    if type(value) is int and abs(value) < 1 << 63:  # which spares the commonest one the import of json
        link.ask("value", str(value), str(value))
        return
    try:
        forms = as_json(value)
    except Exception:
        forms = "", ""  # so the supervisor takes the repr
    link.ask("value", part("values").represent(value), *forms)
    if type(value).__module__ != "builtins":
        part("display").show_value(value)


def flush_files() -> None:
    """Write out what every open file holds, for an exit that may not get to finalise them."""
    import gc

    for thing in gc.get_objects():
        if issubclass(type(thing), (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)):
            try:
                thing.flush()
            except Exception:
                pass  # it is closed, or Python reports the error when it finalises the file
