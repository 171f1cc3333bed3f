"""Reads the stack to tell what the program does from what an installed package does for its own purposes.

The nearest frame does not tell, since subprocess.run is installed code too. So frames that only wrap the act
are passed over, and the next one decides. If it is the program's, so is the act. If it is a package's, the
act is the package's own only where its code names it: otherwise it is calling what the program handed it.
"""

import sys

from gate_driver import TYPE_CHECKING, __path__, installed, job, sources

if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any, Iterator

# Whose code a frame runs. JUDGED is a source of the program, and TEXT what was compiled while it ran.
JUDGED, TEXT, LIBRARY, DRIVER, PRELUDE = range(5)

DRIVER_FILES = ("<gate_driver", __path__[0] + "/")
# These call a function for someone else, so what they call is as good as called by the program.
CARRIERS = (
    "threading.run.", "concurrent.futures.thread.run.", "concurrent.futures.process._process_worker.",
    "multiprocessing.process.run.", "multiprocessing.pool.worker.", "multiprocessing.pool.mapstar.",
    "multiprocessing.pool.starmapstar.", "pickle.load_reduce.",
)  # fmt: skip

# "python -c" and eval give their code the same file name, so the former is known by identity.
command_code: "dict[int, CodeType]" = {}
installed_files: "set[str]" = set()


def note_command(code: "CodeType") -> None:
    command_code[id(code)] = code
    for constant in code.co_consts:
        if isinstance(constant, type(code)):
            note_command(constant)


def owner(frame: "FrameType") -> int:
    code = frame.f_code
    filename = code.co_filename
    if filename in installed_files:
        return LIBRARY
    if filename in sources and (filename != "<string>" or id(code) in command_code):
        return PRELUDE if filename == "<prelude>" else JUDGED
    if filename.startswith(DRIVER_FILES):
        return DRIVER
    if filename.startswith("<frozen ") or installed(filename):
        installed_files.add(filename)
        return LIBRARY
    file = frame.f_globals.get("__file__")
    for name in filename, file if isinstance(file, str) else "":
        lent = name.startswith(job["read"]) and name not in sources  # only the prelude imports it unjudged
        if lent or installed(name):
            return LIBRARY
    return TEXT


def outwards(frame: "FrameType | None") -> "Iterator[FrameType]":
    while frame:
        yield frame
        frame = frame.f_back


def title(frame: "FrameType") -> str:
    """Name a frame's function, with a last dot so that a prefix stands for whole names."""
    module = frame.f_globals.get("__name__")
    if module == "__main__":  # as under "python -m"
        module = getattr(frame.f_globals.get("__spec__"), "name", module)
    return f"{module}.{frame.f_code.co_name}."


class Stack:
    """What lies between an event and the program."""

    def __init__(self, frame: "FrameType | None") -> None:
        # The installed frames next to the event, the innermost first.
        self.library: list[FrameType] = []
        # The nearest frame of a judged source.
        self.source: FrameType | None = None
        # Nothing here is the program's: a package is being imported, or the prelude or the driver acts.
        self.trusted = False
        adjoining = True
        for each in outwards(frame):
            whose = owner(each)
            if whose == JUDGED:
                self.source = each
                return
            loading = whose == LIBRARY and each.f_code.co_name == "<module>" and not is_main(each)
            if loading or whose == PRELUDE or whose == DRIVER and each is frame:
                self.trusted = True
                return
            adjoining = adjoining and whose == LIBRARY and not title(each).startswith(CARRIERS)
            if adjoining:
                self.library.append(each)

    def is_direct(self) -> bool:
        return not self.trusted and not self.library

    def asked_for(self, words: "set[str]", wrappers: "tuple[str, ...]" = ()) -> bool:
        """Say whether the program asked for an act that words name and that wrappers may carry out."""
        if self.trusted:
            return False
        for frame in self.library:
            if not title(frame).startswith(wrappers):
                return not names_any(frame, words)
            words = {*words, *title(frame).split(".")}
        return True

    def passed(self) -> "Iterator[str]":
        """Yield the texts and paths that the program passed to the package that it called."""
        if self.trusted or not self.library:
            return
        entry = self.library[-1]
        code = entry.f_code
        if sys.version_info < (3, 13) and not {"locals", "vars"}.isdisjoint(code.co_names):
            return  # reading its variables would undo its changes to the dict that locals() gave it
        variables = entry.f_locals
        starred = bool(code.co_flags & 4) + bool(code.co_flags & 8)
        for name in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + starred]:
            value: Any = variables.get(name)
            items = (
                value.values() if type(value) is dict else value if type(value) in (list, tuple) else (value,)
            )
            for item in items if len(items) < 32 else ():
                if type(item) is str or type(item).__module__.startswith("pathlib"):
                    yield str(item)

    def place(self) -> "tuple[str, int]":
        """Return the program's file and line. A thread without its code borrows another thread's."""
        frame = self.source or next(
            (f for top in sys._current_frames().values() for f in outwards(top) if owner(f) == JUDGED), None
        )
        return (frame.f_code.co_filename, frame.f_lineno or 1) if frame else (job["filename"], 1)


def is_main(frame: "FrameType") -> bool:
    """Say whether top-level code is a text or a module that was run by name, and so is no import."""
    filename = frame.f_code.co_filename
    is_text = filename.startswith("<") and not filename.startswith("<frozen ")
    return is_text or frame.f_globals.get("__name__") == "__main__"


def names_any(frame: "FrameType", words: "set[str]") -> bool:
    """Say whether a frame's code has one of words, or an alias or a subclass of what they name."""
    for name in frame.f_code.co_names:
        value = frame.f_globals.get(name)
        if name in words or type(value) in (type(sys), type(len), type(owner)) and value.__name__ in words:  # type: ignore[union-attr]
            return True
        if type(value) is type and any(base.__module__ in words for base in value.__mro__):
            return True
    return False
