# The sandbox's main script. It imports nothing that plain Python does not, and loads its parts on demand.
import marshal
import posix
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

CHANNEL = 3
EMFILE = 24
signal = sys.modules["_signal"]
channel_inode = posix.fstat(CHANNEL).st_ino
posix.set_inheritable(CHANNEL, False)


def built_in(name: str) -> "Any":
    """Import a module of C code, and leave it out of sys.modules if the program would not find it there."""
    if name in sys.modules:
        return sys.modules[name]
    __import__(name)
    return sys.modules.pop(name)


# What Python made while starting has no finaliser, and searching it for garbage at exit takes milliseconds.
if "gc" not in sys.modules:
    built_in("gc").freeze()

main = type(sys)("__main__")
vars(main).update({name: globals()[name] for name in globals().keys() & {"__builtins__", "__cached__"}})
if sys.version_info < (3, 14):
    main.__annotations__ = {}
__name__ = "gate_driver"
# The driver's own copies, since a program's tests may replace open or os.path.abspath with a mock.
globals()["__builtins__"] = dict(vars(sys.modules["builtins"]))
paths: "Any" = type(sys.implementation)(**vars(__import__("posixpath")))
own_file = __file__  # which Python removes when this script ends, while threads may go on
__path__ = [__file__.rpartition("/")[0]]
if sys.path[0] == __path__[0]:
    del sys.path[0]
sys.modules[__name__], sys.modules["__main__"] = sys.modules["__main__"], main

job: "dict[str, Any]" = {"installed": (), "exposed": (), "read": ()}
sources: "dict[str, str]" = {}
# compile.py fills this in with the code of each part, so that the compiled driver is one file.
bundle: "dict[str, bytes]" = {}
patches = {"linecache", "multiprocessing.util", "signal"}


def part(name: str) -> "Any":
    return getattr(__import__("gate_driver." + name), name)


def installed(path: str) -> bool:
    return "/../" not in path and (
        path.startswith(__path__[0] + "/")
        or path.startswith(job["installed"])
        and not path.startswith(job["exposed"])
    )


def guard(owner: object, method: str) -> None:
    load = getattr(owner, method)

    def guarded(loader: "Any", what: object) -> object:
        path = posix.fspath(getattr(loader, "path", None) or loader.archive)
        return load(loader, what) if installed(path) else part("imports").load(load, loader, what, path)

    setattr(owner, method, guarded)


class Watcher:
    """Notices the imports that need a patch, and imports the driver's parts."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> "Any":
        if name in patches or name.endswith(
            ("loky.backend.fork_exec", "loky.backend.context", "loky.backend.utils")
        ):
            return part("patch").after_import(name, path, target)
        if name.startswith("gate_driver."):
            return sys.modules["_frozen_importlib"].ModuleSpec(name, Watcher)

    @staticmethod
    def create_module(spec: object) -> None:
        pass

    @staticmethod
    def exec_module(module: "Any") -> None:
        module.__builtins__ = __builtins__
        if bundle:
            return exec(marshal.loads(bundle[module.__name__]), vars(module))
        with open(f"{__path__[0]}/{module.__name__.partition('.')[2]}.py", "rb") as file:
            exec(compile(file.read(), f"<{module.__name__}>", "exec"), vars(module))


def free_a_descriptor(error: object) -> None:
    """Give up stdin after code that ran out of descriptors, since reporting that takes one."""
    if isinstance(error, OSError) and error.errno == EMFILE and not job.get("stdin_closed"):
        job["stdin_closed"] = True
        posix.close(0)


def before_kill(number: int, frame: "FrameType | None") -> None:
    """Save what a kill would lose: an unfinished line of output, and which line of the code is running."""
    for stream in sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__:
        try:
            if stream is not None and type(stream) is sys.modules["_io"].TextIOWrapper:
                stream.flush()
        except (OSError, ValueError, RuntimeError):  # it is closed, or in the middle of a write
            pass  # raising here would change the program's course
    while frame and frame.f_code.co_filename != job["filename"]:
        frame = frame.f_back
    if frame and frame.f_lineno:
        try:
            tell(b"line %d" % frame.f_lineno)
        except OSError:
            pass
    if number == signal.SIGPWR:
        posix.kill(posix.getpid(), signal.SIGKILL)


def tell(line: bytes) -> None:
    """Write one line to the channel."""
    if posix.fstat(CHANNEL).st_ino != channel_inode:
        raise OSError("the program has closed gate's channel")
    posix.write(CHANNEL, b"\n" + line + b"\n")


def start() -> None:
    sys.meta_path.insert(0, Watcher)
    for name in patches & sys.modules.keys():
        part("patch").apply(name)
    if len(sys.argv) > 1:
        part(sys.argv[1]).receive(sys.argv[2:])
    else:
        job.update(marshal.load(open(CHANNEL, "rb", closefd=False)))
    loaders = sys.modules["_frozen_importlib_external"]
    guard(loaders.SourceFileLoader, "get_code")
    guard(loaders.SourcelessFileLoader, "get_code")
    guard(loaders.ExtensionFileLoader, "create_module")
    guard(__import__("zipimport"), "_get_module_code")
    for stream in sys.stdout, sys.stderr:
        stream.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    signal.signal(signal.SIGPWR, before_kill)  # the kill is decided
    signal.signal(signal.SIGURG, before_kill)  # it may come, so no system call is to be disturbed
    signal.siginterrupt(signal.SIGURG, False)
    sources[job["filename"]] = job["text"]
    sys.argv[:] = job["argv"]
    main.__loader__ = sys.__loader__
    if job["file"]:
        main.__file__, main.__loader__ = job["file"], loaders.SourceFileLoader("__main__", job["file"])
    if job["mode"] in ("bare", "script") and not job["report"]:
        part("spool").Spool()
    part("watch").begin()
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
except BaseException as error:
    try:
        free_a_descriptor(error)
        part("failure").hide_driver(error)
    except Exception:
        pass  # the program has broken importing, and its own error matters more
    raise
finally:
    # Python finalises a module's objects in good order only if nothing else holds the module.
    del globals()["main"]
