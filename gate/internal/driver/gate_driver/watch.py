"""Has gate judge what the program does, through Python's audit hooks, before it is done.

The hook shares the interpreter with the program, so it belongs to the check and is no boundary.
"""

import _thread
import builtins
import sys

from gate_driver import TYPE_CHECKING, acts, blame, installed, job, part, sources, texts

if TYPE_CHECKING:
    from types import FrameType
    from typing import Any, Callable

MAX_APPROVED = 1 << 12
HANDLERS: "dict[str, Callable[..., Any]]" = {
    **acts.HANDLERS,
    "compile": texts.compiled,
    "exec": texts.executed,
}

# The threads that are inside the hook, whose own events are not the program's.
busy: "set[int]" = set()
approved: "set[object]" = set()
machinery = sys.modules["_frozen_importlib"]


def begin() -> None:
    """Start to watch. There is no way to stop, so a template that runs are forked from must not call this."""
    acts.begin()
    watched, is_finalizing, get_frame = frozenset(HANDLERS), sys.is_finalizing, sys._getframe
    importer, loaders = vars(machinery), vars(sys.modules["_frozen_importlib_external"])

    def hook(event: str, args: "Any") -> None:
        if event not in watched or is_finalizing():  # by then Python is taking the driver apart
            return
        frame = get_frame().f_back
        variables = frame.f_globals if frame else {}
        # Nearly all events come from loading installed modules, and are told without reading the stack.
        if event == "exec":
            if variables is importer and installed(filename := getattr(args[0], "co_filename", "")):
                return blame.installed_files.add(filename)
        elif variables is loaders or event == "import" and variables.get("__file__") in blame.installed_files:
            return
        consider(event, args, frame)

    sys.addaudithook(hook)
    watch_import_module()
    if job["watch"]["every_import"]:
        watch_dunder_import()


def consider(event: str, args: "tuple[object, ...]", frame: "FrameType | None") -> None:
    thread = _thread.get_ident()
    if thread in busy:
        return
    busy.add(thread)
    try:
        found = HANDLERS[event](event, args, frame)
        refusal = found and ask(*found)
    finally:
        busy.discard(thread)
    if refusal:
        raise (ImportError if event.endswith("import") else PermissionError)(refusal)


def ask(kind: str, source: "str | bytes", stack: blame.Stack) -> "str | None":
    filename, line = stack.place()
    bindings = texts.bindings(source, stack.source) if kind in ("text", "evaluated") else ""
    key = kind, source, bindings, filename, line
    if key in approved:
        return None
    lines = sources.get(filename, "").split("\n", line)
    shown = lines[line - 1][:1000] if line <= len(lines) else ""
    answer = part("link").ask(
        "event", kind, source[: job["max_source"] + 1], bindings, filename, str(line), shown
    )
    if answer:
        return str(answer["refusal"])
    if len(approved) == MAX_APPROVED:
        approved.clear()
    if len(source) < MAX_APPROVED:
        approved.add(key)
    return None


def watch_import_module() -> None:
    """importlib.import_module raises no event. It calls this check first, which leaves no frame behind."""
    check = machinery._sanity_check

    def sanity_check(name: str, package: str, level: int) -> None:
        check(name, package, level)
        name = machinery._resolve_name(name, package, level) if level else name
        consider("gate.import", (name, ()), sys._getframe(1))

    machinery._sanity_check = sanity_check  # type: ignore[attr-defined]


def watch_dunder_import() -> None:
    """__import__ raises no event for a module that is loaded. This slows every import statement a little."""
    original, get_frame, is_finalizing = builtins.__import__, sys._getframe, sys.is_finalizing

    def __import__(
        name: str, globals: "Any" = None, locals: "Any" = None, fromlist: "Any" = (), level: int = 0
    ) -> "Any":
        frame = None if level or is_finalizing() else get_frame().f_back
        # A statement passes its frame's globals, and so does C code, with an empty list.
        if frame and not (globals is frame.f_globals and (name in frame.f_code.co_names or fromlist == [])):
            consider("gate.import", (name, fromlist or ()), frame)
        del frame
        return original(name, globals, locals, fromlist, level)

    # Warnings and tracebacks pass over the frames of the import system, which they know by this name.
    __import__.__code__ = __import__.__code__.replace(co_filename="<frozen importlib._bootstrap>")
    __import__.__module__, __import__.__qualname__ = "builtins", "__import__"
    builtins.__import__ = __import__
