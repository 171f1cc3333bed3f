"""Spells what the program is about to do as a line of Python with the real values, for gate to judge."""

import posix

from gate_driver import TYPE_CHECKING, installed, job, paths
from gate_driver.blame import JUDGED, TEXT, Stack, owner, title

if TYPE_CHECKING:
    from types import FrameType
    from typing import Any, Optional, Tuple

    # A kind of event that gate knows, its source, and where it happens.
    Event = Optional[Tuple[str, "str | bytes", Stack]]

AF_UNIX, AF_INET, AF_INET6 = 1, 2, 10
WRITING = posix.O_WRONLY | posix.O_RDWR | posix.O_CREAT | posix.O_TRUNC

LAUNCHERS = ("subprocess.", "os.", "pty.", "asyncio.", "anyio.", "psutil.", "pexpect.", "ptyprocess.", "sh.")
CLIENTS = (
    "socket.", "ssl.", "http.", "urllib.", "asyncio.", "socketserver.", "smtplib.", "ftplib.", "imaplib.",
    "poplib.", "telnetlib.", "xmlrpc.", "logging.", "requests.", "urllib3.", "httpx.", "httpcore.",
    "aiohttp.", "anyio.",
)  # fmt: skip
IMPORTERS = ("_frozen_importlib.", "importlib._bootstrap.", "importlib.import_module.", "pkgutil.", "pydoc.")
# What these unpickle is a pool's own traffic. An act that it leads to is still judged.
POOLS = ("multiprocessing.", "multiprocess.", "concurrent.futures.", "joblib.externals.loky.")

# For each event that is a call: the function, how many of its arguments are shown, and its wrappers.
CALLS: "dict[str, tuple[str, int, tuple[str, ...]]]" = {
    "os.system": ("os.system", 1, ()),
    "os.exec": ("os.execv", 2, LAUNCHERS),
    "os.posix_spawn": ("os.posix_spawn", 2, ()),
    "pty.spawn": ("pty.spawn", 1, LAUNCHERS),
    "webbrowser.open": ("webbrowser.open", 1, ("webbrowser.",)),
    "os.fork": ("os.fork", 0, ("pty.fork.",)),
    "os.forkpty": ("os.forkpty", 0, ("pty.fork.",)),
    "os.killpg": ("os.killpg", 2, ()),
    "signal.pthread_kill": ("signal.pthread_kill", 2, ()),
    "ctypes.dlopen": ("ctypes.CDLL", 1, ("ctypes.", "numpy.ctypeslib.")),
    "socket.gethostbyname": ("socket.gethostbyname", 1, ()),
}
# These count only when the program makes them itself, since packages reach them under any name.
DIRECT_CALLS = {
    "ctypes.dlsym": "ctypes.CDLL", "ctypes.cdata": "ctypes.cast", "ctypes.string_at": "ctypes.string_at",
    "gc.get_objects": "gc.get_objects", "gc.get_referrers": "gc.get_referrers",
    "gc.get_referents": "gc.get_referents", "resource.setrlimit": "resource.setrlimit",
    "socket.gethostbyaddr": "socket.gethostbyaddr",
}  # fmt: skip
# For each event on files, how many of its arguments are paths.
FILE_CALLS = {
    "os.remove": 1, "os.rmdir": 1, "os.mkdir": 1, "os.rename": 2, "os.link": 2, "os.symlink": 2,
    "os.truncate": 1, "os.chmod": 1, "os.chown": 1, "os.listdir": 1, "os.scandir": 1, "shutil.rmtree": 1,
    "sqlite3.connect": 1,
}  # fmt: skip

# Where the sandbox's folders are, and what rules call them.
folders: "list[tuple[str, str]]" = []
# The ports for which a name was looked up. A connection to a bare address there is taken for that name's.
named_ports: "set[object]" = set()


def literal(value: object) -> str:
    if isinstance(value, (list, tuple)):
        return "[" + ", ".join(map(literal, value)) + "]"
    if isinstance(value, (str, bytes)) or hasattr(type(value), "__fspath__"):
        return ascii(as_text(value))
    return str(int(value)) if isinstance(value, int) else "None"


def as_text(path: "Any") -> str:
    path = posix.fspath(path)
    return path.decode("utf-8", "surrogateescape") if isinstance(path, bytes) else str.__str__(path)


def act(stack: Stack, function: str, *arguments: object) -> "Event":
    module = function.partition(".")[0]
    return "act", f"import {module}\n{function}({', '.join(map(literal, arguments))})", stack


def call(event: str, args: "Any", frame: "FrameType | None") -> "Event":
    function, count, wrappers = CALLS[event]
    stack, (module, name) = Stack(frame), function.split(".")
    words = {name, name + "e", name + "p", event.partition(".")[2], module} - {"os"}
    if event == "socket.gethostbyname":
        named_ports.add(None)
    return act(stack, function, *args[:count]) if stack.asked_for(words, wrappers) else None


def direct_call(event: str, args: "Any", frame: "FrameType | None") -> "Event":
    while frame and title(frame).startswith("ctypes."):
        frame = frame.f_back
    return act(Stack(frame), DIRECT_CALLS[event]) if frame and owner(frame) in (JUDGED, TEXT) else None


def popen(event: str, args: "Any", frame: "FrameType | None") -> "Event":
    stack = Stack(frame)
    if not stack.asked_for({"Popen"}, LAUNCHERS):
        return None
    called = [title(f)[:-1] for f in stack.library if title(f).startswith("subprocess.")]
    function = called[-1] if called and called[-1].endswith(("run", "call", "check_output")) else ""
    return act(stack, function or "subprocess.Popen", [args[0], *args[1][1:]])


def kill(event: str, args: "Any", frame: "FrameType | None") -> "Event":
    pid, number = args
    stack = Stack(frame)
    if number == 0 or not stack.asked_for({"kill"}, ("psutil.",)):
        return None
    try:
        posix.waitid(posix.P_PID, pid, posix.WEXITED | posix.WNOHANG | posix.WNOWAIT)
    except OSError:  # it is no child of this process
        target = "os.getpid()" if pid == posix.getpid() else pid
        return "act", f"import os\nos.kill({target}, {number})", stack
    return None


def new_socket(event: str, args: "Any", frame: "FrameType | None") -> "Event":
    """Judge the making of a socket, which the sandbox may refuse before there is an address to judge."""
    if args[1] not in (AF_INET, AF_INET6):
        return None
    stack = Stack(frame)
    return act(stack, "socket.socket") if stack.asked_for({"socket"}, CLIENTS) else None


def look_up(event: str, args: "Any", frame: "FrameType | None") -> "Event":
    host, port, flags = args[0], args[1], 0
    if frame and title(frame) == "socket.getaddrinfo.":
        flags = frame.f_locals.get("flags", 0)
    if not host or flags & 1:  # AI_PASSIVE: the address is to listen on
        return None
    port = int(port) if isinstance(port, (str, bytes)) and port.isdigit() else port
    if not is_address(as_text(host)):
        named_ports.add(port if port and isinstance(port, int) else None)
    return connection(Stack(frame), as_text(host), port)


def use_address(event: str, args: "Any", frame: "FrameType | None") -> "Event":
    family, address = args[0].family, args[1]
    stack, method = Stack(frame), "bind" if event == "socket.bind" else "connect"
    if family == AF_UNIX and address and stack.asked_for({"socket", method, "sendto"}, CLIENTS):
        return "act", f"import socket\nsocket.socket(socket.AF_UNIX).{method}({literal(address)})", stack
    if family not in (AF_INET, AF_INET6) or not isinstance(address, tuple):
        return None
    host, port = as_text(address[0]), address[1]
    if method == "connect":
        return None if is_address(host) and named_ports & {port, None} else connection(stack, host, port)
    if stack.asked_for({"bind"}, CLIENTS):
        return "act", f"import socket\nsocket.socket().bind(({literal(host)}, {literal(port)}))", stack
    return None


def is_address(host: str) -> bool:
    return ":" in host or host.replace(".", "").isdigit()


def connection(stack: Stack, host: str, port: object) -> "Event":
    words = {"socket", "connect", "connect_ex", "sendto", "sendmsg"}
    if stack.asked_for(words, CLIENTS) or any(host in text for text in stack.passed()):
        return "act", f"import socket\nsocket.create_connection(({literal(host)}, {literal(port)}))", stack
    return None


def open_file(event: str, args: "Any", frame: "FrameType | None") -> "Event":
    path, mode, flags = args
    writes = flags & WRITING or mode and mode.strip("rbt")
    if isinstance(path, int) or not writes and (frame is None or installed(as_text(path))):
        return None
    return access("builtins.open", (path,), frame, "w" if writes else "r")


def file_call(event: str, args: "Any", frame: "FrameType | None") -> "Event":
    named = args[: FILE_CALLS[event]]
    if any(path is None or isinstance(path, int) for path in named):
        return None
    # The event comes from inside rmtree, whose caller is the one to ask about.
    return access(event, named, frame.f_back if frame and event == "shutil.rmtree" else frame)


def access(function: str, named: "Any", frame: "FrameType | None", *more: str) -> "Event":
    given = [as_text(path) for path in named]
    shown = [as_rules_see(path) for path in given]
    reads = more == ("r",) or function in ("os.listdir", "os.scandir")
    if function != "shutil.rmtree" and all(is_plain(path, reads) for path in shown):
        return None
    if given[0].endswith(">") or given[0] == ":memory:":  # Python looks for "<string>" to show its lines
        return None
    stack = Stack(frame)
    if stack.is_direct() or not {*given, *shown}.isdisjoint(stack.passed()):
        return act(stack, function, *shown, *more)
    return None


def as_rules_see(path: str) -> str:
    """Spell a path from the workspace, the home folder or the temporary one, if it is in one of them."""
    relative = not path.startswith("/")
    if relative:
        try:
            path = f"{posix.getcwd()}/{path}"
        except OSError:  # the folder is gone, and so the call will fail
            return path
    if "/." in path or "//" in path:
        path = "/" + paths.normpath(path).lstrip("/")
        if relative and job["workspace"].startswith(path.rstrip("/") + "/"):
            return str(paths.relpath(path, job["workspace"]))
    for folder, name in folders:
        if (path + "/").startswith(folder):
            return (name + path[len(folder) :]).rstrip("/") or "."
    return path


def is_plain(path: str, reads: bool) -> bool:
    """Say whether no rule can object to a path, which spares most files the trip to gate."""
    watch = job["watch"]
    if watch["every_path"] or any(map(path.__contains__, watch["path_words"])):
        return False
    if reads or not path.startswith(("/", "~", "..")):
        return True
    return (path + "/").startswith(("/tmp/", *watch["writable"]))


def implied_import(event: str, args: "Any", frame: "FrameType | None") -> "Event":
    """Judge an import that no judged statement spells, which may also be one that C code makes."""
    while frame and frame.f_code.co_name in ("_find_and_load_unlocked", "_find_and_load", "__import__"):
        frame = frame.f_back
    whose = owner(frame) if frame else None
    if frame and (whose == TEXT or whose == JUDGED and args[0] not in frame.f_code.co_names):
        stack = Stack(frame)
        return None if stack.trusted else ("implied", f"__import__({literal(args[0])})", stack)
    return None


def computed_import(event: str, args: "Any", frame: "FrameType | None") -> "Event":
    stack = Stack(frame)
    if stack.asked_for({"import_module", "__import__", "_gcd_import"}, IMPORTERS):
        return "import", f"__import__({literal(args[0])}, None, None, {literal(args[1])})", stack
    return None


def unpickle(event: str, args: "Any", frame: "FrameType | None") -> "Event":
    module, name = args
    stack = Stack(frame)
    if stack.trusted or module == "__main__" or stack.library and title(stack.library[0]).startswith(POOLS):
        return None
    found = f"__import__({literal(module)}, None, None, ['_'])"
    for attribute in name.split("."):
        found = f"getattr({found}, {literal(attribute)})"
    return "implied", found, stack


def begin() -> None:
    places = {job["workspace"]: ""}
    for variable, name in (b"TMPDIR", "/tmp/"), (b"HOME", "~/"):
        if posix.environ.get(variable, b"").startswith(b"/"):
            places.setdefault(as_text(posix.environ[variable]), name)
    folders[:] = sorted(((folder.rstrip("/") + "/", name) for folder, name in places.items()), reverse=True)


HANDLERS = {
    **dict.fromkeys(CALLS, call),
    **dict.fromkeys(DIRECT_CALLS, direct_call),
    **dict.fromkeys(FILE_CALLS, file_call),
    **dict.fromkeys(("socket.bind", "socket.connect", "socket.sendto", "socket.sendmsg"), use_address),
    "subprocess.Popen": popen, "os.kill": kill, "socket.__new__": new_socket, "socket.getaddrinfo": look_up,
    "open": open_file, "import": implied_import, "gate.import": computed_import,
    "pickle.find_class": unpickle,
}  # fmt: skip
