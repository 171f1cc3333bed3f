"""Imports modules before the code is known, and spares the run their teardown."""

import atexit
import gc
import marshal
import posix
import sys
from types import GeneratorType

from gate_driver import CHANNEL, TYPE_CHECKING, installed, job, link, part, report, sources

if TYPE_CHECKING:
    from typing import Callable

preloaded: "set[str]" = set()


def receive(arguments: "list[str]") -> None:
    atexit.register(leave)  # the first to be registered is the last to run
    job.update(installed=tuple(entry + "/" for entry in arguments[1:]))
    quietly(lambda: preload(list(filter(None, arguments[0].split(","))), arguments[1:]))
    for name in "failure", "patch", "script", "session", "imports", "watch":
        part(name)
    launcher = b"GATE_TEMPLATE" in posix.environ and part("template").load_launcher()
    preloaded.update(sys.modules)
    gc.collect()
    gc.freeze()
    if launcher:
        part("template").fork_for_runs(launcher)
    job["pid"] = posix.getpid()
    link.ask("ready")
    job.update(marshal.load(open(CHANNEL, "rb", closefd=False)))
    part("imports").forget_listings()


def quietly(action: "Callable[[], None]") -> None:
    """Keep what modules print as they load out of the run's stdout."""
    stdout, nowhere = posix.dup(1), posix.open("/dev/null", posix.O_WRONLY)
    posix.dup2(nowhere, 1)
    action()
    sys.stdout.flush()
    posix.dup2(stdout, 1)
    posix.close(stdout)
    posix.close(nowhere)


def preload(modules: "list[str]", trusted: "list[str]") -> None:
    path, sys.path[:] = sys.path[:], trusted
    for module in (*modules, "json", "traceback"):
        try:
            __import__(module)
        except BaseException as error:
            link.ask("failed", f"cannot preload {module}: {report.summary(error)}")
            raise
    sys.path[:] = path + [entry for entry in sys.path if entry not in trusted]


def leave() -> None:
    """Finalise what the program made, and exit without taking the preloaded modules apart."""
    if report.exit_code in (None, 130) or posix.getpid() != job.get("pid") or has_own_finalisers():
        gc.unfreeze()  # or Python would not finalise what the main module holds
        return
    sys.last_type = sys.last_value = sys.last_traceback = None
    vars(sys).pop("last_exc", None)
    report.flush_files()
    release(vars(sys.modules["__main__"]))
    for name, module in reversed(list(sys.modules.items())):
        if name not in preloaded and is_local(module):
            release(vars(module))
    gc.collect()
    report.flush_files()
    try:
        for stream in sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__:
            if stream and not stream.closed:
                stream.flush()
    except Exception:
        return  # Python reports this, with an exit code of its own
    posix._exit(report.exit_code or 0)


def has_own_finalisers() -> bool:
    """Say whether the program's code would run as its objects go, in an order that only Python knows."""
    for thing in gc.get_objects():
        if issubclass(type(thing), type) and "__del__" in vars(thing):
            if thing.__module__ == "__main__" or is_local(sys.modules.get(thing.__module__)):
                return True
        elif type(thing) is GeneratorType and thing.gi_frame and thing.gi_code.co_filename in sources:
            return True
    return False


def is_local(module: object) -> bool:
    file = vars(module).get("__file__") if type(module) is type(sys) else None
    return isinstance(file, str) and file.startswith("/") and not installed(file)


def release(namespace: "dict[str, object]") -> None:
    """Drop a module's data, newest first, while its finalisers can still use its imports and functions."""
    for name in reversed(list(namespace)):
        if not name.startswith("__") and not isinstance(namespace.get(name), (type, type(sys), type(leave))):
            namespace[name] = None
