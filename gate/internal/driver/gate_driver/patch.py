"""Adjusts the few library modules that would bypass the judged text or trip over the sandbox, on import."""

import posix
import sys

import gate_driver
from gate_driver import CHANNEL, TYPE_CHECKING, Watcher, part, signal, sources

if TYPE_CHECKING:
    from typing import Any, Iterable


def after_import(name: str, path: "Any", target: "Any") -> "Any":
    """Find a module as usual, and have it patched once it has run."""
    specs = (f.find_spec(name, path, target) for f in sys.meta_path if f is not Watcher)
    spec: Any = next(filter(None, specs), None)
    if spec and spec.loader and (spec.origin == "frozen" or gate_driver.installed(spec.origin or "")):
        spec.loader = PatchingLoader(spec.loader)
    return spec


class PatchingLoader:
    def __init__(self, loader: "Any") -> None:
        self.loader = loader

    def __getattr__(self, name: str) -> "Any":
        return getattr(self.loader, name)

    def exec_module(self, module: "Any") -> None:
        module.__loader__ = module.__spec__.loader = self.loader
        self.loader.exec_module(module)
        apply(module.__name__)


def apply(name: str) -> None:
    module: Any = sys.modules[name]
    if name == "linecache":
        show_judged_lines(module)
    elif name == "multiprocessing.util":
        drive_multiprocessing_workers(module)
    elif name == "multiprocessing.spawn":
        module._fixup_main_from_path = part("worker").import_main
    elif name == "signal":
        await_handler()
    elif name.endswith("loky.backend.context"):  # it would start lscpu to count them
        module.physical_cores_cache = len(posix.sched_getaffinity(0))
    elif name.endswith("loky.backend.fork_exec"):
        drive_loky_workers(module)
    elif name.endswith("loky.backend.utils"):  # it would start pgrep to find a failed worker's children
        module._posix_recursive_kill = getattr(module, "_kill", None)
    else:
        part("report").adjust(name, module)


def show_judged_lines(linecache: "Any") -> None:
    read = linecache.updatecache

    def updatecache(filename: str, module_globals: object = None) -> "Any":
        if filename not in sources:
            return read(filename, module_globals)
        text = sources[filename]
        lines = [line + "\n" for line in text.rstrip("\n").split("\n")]
        linecache.cache[filename] = len(text), None, lines, filename
        return lines

    linecache.updatecache = updatecache


def await_handler() -> None:
    install = signal.signal

    def noticing(number: int, handler: object, /) -> object:
        # Every program that uses asyncio takes the first, and the driver takes the others.
        if callable(handler) and number not in (signal.SIGINT, signal.SIGPWR, signal.SIGURG):
            vars(signal)["signal"] = install
            part("interruptions").repeat_calls()
        return install(number, handler)

    vars(signal)["signal"] = noticing


def driven(command: "list[Any]") -> "list[Any]":
    """Turn "python -c ..." or "python -m ..." into a worker's command line."""
    for i, argument in enumerate(command):
        if argument in ("-c", "-m"):
            return [*command[:i], gate_driver.own_file, "worker", *command[i:]]
    return command


def drive_multiprocessing_workers(util: "Any") -> None:
    spawn = util.spawnv_passfds

    def spawnv_passfds(path: object, args: "list[Any]", passfds: "Iterable[int]") -> "Any":
        return spawn(path, driven(args), {*passfds, CHANNEL})

    util.spawnv_passfds = spawnv_passfds


def drive_loky_workers(module: "Any") -> None:
    spawn = module.fork_exec

    def fork_exec(cmd: "list[Any]", keep_fds: "Iterable[int]", *args: object, **kwargs: object) -> "Any":
        posix.set_inheritable(CHANNEL, True)
        return spawn(driven(cmd), list({*keep_fds, CHANNEL}), *args, **kwargs)

    module.fork_exec = fork_exec
