# The sandbox's main script. Every run compiles this file, so it is small and imports nothing new.
import marshal
import posix
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

CHANNEL = 3
channel_inode = posix.fstat(CHANNEL).st_ino
posix.set_inheritable(CHANNEL, False)

main = type(sys)("__main__")
vars(main).update({k: v for k, v in globals().items() if k[:2] == "__" and k != "__file__"})
__name__ = "gate_driver"
__path__ = [__file__.rpartition("/")[0]]
if sys.path[0] == __path__[0]:
    del sys.path[0]
sys.modules[__name__], sys.modules["__main__"] = sys.modules["__main__"], main

job: "dict[str, Any]" = {"installed": (__path__[0] + "/",), "exposed": ()}
sources: "dict[str, str]" = {}
patches = {"linecache", "multiprocessing.util"}


def part(name: str) -> "Any":
    return getattr(__import__("gate_driver." + name), name)


def installed(path: str) -> bool:
    return "/../" not in path and (
        path.startswith(__path__[0]) or path.startswith(job["installed"]) and not path.startswith(job["exposed"])
    )


def guard(owner: object, method: str) -> None:
    load = getattr(owner, method)

    def guarded(loader: "Any", what: object) -> object:
        path = posix.fspath(getattr(loader, "path", None) or loader.archive)
        return load(loader, what) if installed(path) else part("imports").load(load, loader, what, path)

    setattr(owner, method, guarded)


class Watcher:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> "Any":
        if name in patches or name.endswith("loky.backend.fork_exec"):
            return part("patch").after_import(name, path, target)


def start() -> None:
    if len(sys.argv) > 1:
        part(sys.argv[1]).receive(sys.argv[2:])
    else:
        job.update(marshal.load(open(CHANNEL, "rb", closefd=False)))
    loaders = sys.modules["_frozen_importlib_external"]
    guard(loaders.SourceFileLoader, "get_code")
    guard(loaders.SourcelessFileLoader, "get_code")
    guard(loaders.ExtensionFileLoader, "create_module")
    guard(__import__("zipimport"), "_get_module_code")
    sys.meta_path.insert(0, Watcher)
    for name in patches & sys.modules.keys():
        part("patch").apply(name)
    for stream in sys.stdout, sys.stderr:
        stream.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    sources[job["filename"]] = job["text"]
    sys.argv[:] = job["argv"]
    if job["file"]:
        main.__file__ = job["file"]
    if job["mode"] == "bare":
        sys.path.insert(0, job["folder"])


try:
    start()
    if job["mode"] == "bare":
        exec(compile(job["text"], job["filename"], "exec"), vars(main))
    else:
        part(job["mode"]).run()
except SystemExit:
    raise
except BaseException:
    part("failure").hide_driver()
    raise
