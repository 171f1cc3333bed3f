"""Lets a module that is not installed run only as text that gate has judged."""

import posix
import sys

from gate_driver import TYPE_CHECKING, installed, job, part, paths, sources

if TYPE_CHECKING:
    from types import FrameType
    from typing import Any, Callable, Sequence

PRELUDE = "<prelude>"
# The parts of the driver that import for themselves. The others call code that imports for the program.
TRUSTED_PARTS = {
    "gate_driver." + name
    for name in "awaiting display failure link report session spool streams tools values".split()
}

machinery = sys.modules["_frozen_importlib_external"]
# Judged modules that have not been imported yet, by absolute path.
judged: "dict[str, str]" = {}


def offer(modules: "list[list[str]]") -> None:
    """Make these the judged modules. One that is loaded already is judged afresh if it is reloaded."""
    judged.clear()
    judged.update({path: text for name, path, text in modules if name not in sys.modules})


def forget_listings() -> None:
    """Python keeps a folder's listing until the folder's time changes, which is too coarse to rely on."""
    for folder in list(sys.path_importer_cache):
        if not installed(f"{folder}/"):
            del sys.path_importer_cache[folder]


def load(original: "Callable[..., object]", loader: object, what: "Any", path: str) -> object:
    """Stand in for a loader's method on a file that is not installed."""
    absolute = paths.abspath(path)
    if installed(absolute) or read_only(absolute) and importer_is_trusted():
        return original(loader, what)
    name = getattr(what, "name", what) or getattr(loader, "name", "")
    if not isinstance(loader, machinery.SourceFileLoader):
        reason = "gate imports local modules only from Python source files, which it can judge"
        raise ImportError(f"{reason}; {name} is in {path}", name=name, path=path)
    text = judged.pop(absolute, None)
    if text is None:
        text = judge(name, absolute)
    elif changed_since_judged(absolute):
        part("link").ask("changed", absolute)
    sources[path] = text
    if "linecache" in sys.modules:
        sys.modules["linecache"].cache.pop(path, None)
    return compile(text, path, "exec", dont_inherit=True)


def changed_since_judged(path: str) -> bool:
    try:
        status = posix.stat(path)
    except OSError:
        return False
    return bool(status.st_ctime_ns > int(job["judged_at"]))


def judge(name: str, path: str) -> str:
    with open(path, "rb") as file:
        source = file.read(job["max_source"] + 1)
    answer = part("link").ask(
        "import", name, path.encode(sys.getfilesystemencoding(), "surrogateescape"), source
    )
    if "refusal" in answer:
        raise ImportError(answer["refusal"], name=name, path=path)
    return str(answer["text"])


def read_only(path: str) -> bool:
    """Say whether path is in a folder that the operator lent and the program cannot change."""
    path = paths.realpath(path) + "/" if job["read"] else ""
    return path.startswith(job["read"]) and not path.startswith(job["workspace"] + "/")


def importer_is_trusted() -> bool:
    """Say whether the prelude or the driver, rather than the program, set off the current import."""
    frame: FrameType | None = sys._getframe()
    while frame:
        filename = frame.f_code.co_filename
        if filename == PRELUDE or frame.f_globals.get("__name__") in TRUSTED_PARTS:
            return True
        if filename in sources:
            return False
        frame = frame.f_back
    return False


def trusted_spec(name: str) -> "Any":
    path = [e for e in sys.path if isinstance(e, str) and (installed(e + "/") or read_only(e))]
    spec = machinery.PathFinder.find_spec(name, path)
    if spec is None and machinery.PathFinder.find_spec(name):
        reason = "trusted code does not import from the workspace"
        raise ModuleNotFoundError(f"No module named {name!r} is installed, and {reason}", name=name)
    return spec


def judged_spec(name: str, path: "Sequence[str]") -> "Any":
    """Find a judged module even if its file is gone, or is outside what the sandbox shows."""
    tail = name.rpartition(".")[2]
    if not any("/" + tail in file for file in judged):
        return None
    unseen = []
    for entry in path:
        base = paths.abspath(paths.join(entry, tail))
        for file in base + "/__init__.py", base + ".py":
            if file in judged:
                return machinery.spec_from_file_location(name, file)
        spec = machinery.PathFinder.find_spec(name, [entry])
        if spec and spec.origin:
            return None
        if not spec and any(file.startswith(base + "/") for file in judged):
            unseen.append(base)
    if not unseen:
        return None
    namespace = sys.modules["_frozen_importlib"].ModuleSpec(name, None, is_package=True)
    namespace.submodule_search_locations = unseen
    return namespace


class Finder:
    @staticmethod
    def find_spec(name: str, path: "Sequence[str] | None" = None, target: object = None) -> "Any":
        if path is None and importer_is_trusted():
            return trusted_spec(name)
        return judged_spec(name, sys.path if path is None else path)


sys.meta_path.insert(sys.meta_path.index(machinery.PathFinder), Finder)
