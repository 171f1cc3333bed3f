"""The launcher of an interpreter that is forked from a template. It confines itself as launcher.go does.

The template receives nothing but a socket for each run. All that is particular to the run goes to its child.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import binascii
import ctypes
import json
import os
import resource
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

libc = ctypes.CDLL(None, use_errno=True)

NOBODY = 65534
CAP_DAC_OVERRIDE, LAST_CAPABILITY, CAPABILITY_VERSION = 1, 63, 0x20080522
PR_SET_DUMPABLE, PR_CAPBSET_DROP, PR_SET_SECUREBITS, PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE = 4, 24, 28, 47, 2
SECURE_BITS = 0b1111
LANDLOCK_CREATE_RULESET, LANDLOCK_ADD_RULE, LANDLOCK_RESTRICT_SELF = 444, 445, 446
LANDLOCK_RULE_PATH_BENEATH = 1
SECCOMP_SET_MODE_FILTER = 1
EBADFD = 77


def serve(descriptor: int) -> str:
    """Fork for each socket that arrives. Only a child returns, inside its sandbox, with its files' folder."""
    supervisor = _socket.socket(fileno=descriptor)
    supervisor.send(why_unsafe(descriptor).encode() or b"ready")
    _signal.signal(_signal.SIGCHLD, _signal.SIG_IGN)  # so that no child needs collecting
    while True:
        _, arrived = receive(supervisor)
        if not arrived:
            os._exit(0)
        if os.fork() == 0:
            break
        os.close(arrived[0])
    supervisor.close()
    run = _socket.socket(fileno=arrived[0])
    try:
        _signal.signal(_signal.SIGCHLD, _signal.SIG_DFL)
        join(run)
        return launch(run)
    except BaseException as error:
        run.send(repr(error).encode())
        os._exit(127)


def why_unsafe(last_descriptor: int) -> str:
    """Name anything that children would share, or that a fork would leave broken."""
    if os.fork() == 0:  # libraries that expect forks end their threads at the first
        os._exit(0)
    os.wait()
    for thread in os.listdir("/proc/self/task"):
        with open(f"/proc/self/task/{thread}/comm") as name:
            # jemalloc manages without its thread.
            if int(thread) != os.getpid() and name.read() != "jemalloc_bg_thd\n":
                return "a preloaded module has started a thread"
    if len(os.listdir("/proc/self/fd")) > last_descriptor + 2:  # the listing takes one
        return "a preloaded module keeps a file open"
    with open("/proc/self/smaps") as maps:
        if any(line.startswith("VmFlags:") and {"sh", "mw"} <= set(line.split()) for line in maps):
            return "a preloaded module has mapped shared memory"
    return ""


def receive(sender: "_socket.socket") -> "tuple[bytes, list[int]]":
    message, rights, _, _ = sender.recvmsg(1 << 17, _socket.CMSG_LEN(4 * 32))
    return message, list(memoryview(rights[0][2]).cast("i")) if rights else []


def join(run: "_socket.socket") -> None:
    for namespace in receive(run)[1]:
        call(libc.setns, namespace, 0)
        os.close(namespace)
    become_child_of_init()
    os.setsid()
    run.send(b"%d" % os.getpid())


def launch(run: "_socket.socket") -> str:
    message, files = receive(run)
    order = json.loads(message)
    program = order["Program"]
    for number, file in enumerate(files):
        os.dup2(file, number)
        os.close(file)
    os.environ.clear()
    os.environ.update(pair.split("=", 1) for pair in program["Env"])

    os.chroot(program["Root"])
    os.chdir(program["Dir"])
    if program["CPUs"]:
        os.sched_setaffinity(0, program["CPUs"])
    apply_landlock(program["Landlock"])  # the template has forbidden new privileges already
    drop_privileges(program["AsNobody"], program["KeepOverride"])
    for limit in program["Rlimits"]:
        ceiling = resource.getrlimit(limit["Resource"])[1] % 2**64
        resource.setrlimit(limit["Resource"], (min(limit["Soft"], ceiling), min(limit["Hard"], ceiling)))
    listener = install_filter(binascii.a2b_base64(program["Filter"]), order["Seccomp"], order["FilterFlags"])
    run.sendmsg([b"confined"], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, pack(listener, size=4))])
    os.close(listener)
    if not run.recv(1):  # until the broker is there
        os._exit(127)
    run.close()
    return str(order["Files"])


def become_child_of_init() -> None:
    """Only a child enters a PID namespace, and its init adopts only an orphan whose parent was inside."""
    if os.fork():
        os.wait()
        os._exit(0)
    if os.fork():
        os._exit(0)
    while os.getppid() != 1:
        time.sleep(0.0001)


def pack(*numbers: int, size: int = 8) -> bytes:
    return b"".join(number.to_bytes(size, sys.byteorder) for number in numbers)


def call(function: "Any", *arguments: "int | bytes") -> int:
    result: int = function(*(ctypes.c_long(each) if isinstance(each, int) else each for each in arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{function.__name__} {arguments[0]!r}")
    return result


def apply_landlock(rules: "dict[str, Any]") -> None:
    attributes = pack(rules["Handled"], 0, rules["Scoped"])
    ruleset = call(libc.syscall, LANDLOCK_CREATE_RULESET, attributes, len(attributes), 0)
    for grant in rules["Grants"]:
        file = os.open(grant["Path"], os.O_PATH)
        try:
            rule = pack(grant["Access"]) + pack(file, size=4)
            call(libc.syscall, LANDLOCK_ADD_RULE, ruleset, LANDLOCK_RULE_PATH_BENEATH, rule, 0)
        except OSError as error:
            if error.errno != EBADFD:  # a pipe takes no rule, and needs none
                raise
        os.close(file)
    call(libc.syscall, LANDLOCK_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def drop_privileges(as_nobody: bool, keep_override: bool) -> None:
    """Give up the capabilities that came with joining the user namespace."""
    kept = keep_override << CAP_DAC_OVERRIDE
    for capability in range(LAST_CAPABILITY + 1):
        if not kept >> capability & 1 and libc.prctl(PR_CAPBSET_DROP, ctypes.c_long(capability)) < 0:
            break  # past the last that this kernel has
    call(libc.prctl, PR_SET_SECUREBITS, SECURE_BITS, 0, 0, 0)
    if as_nobody:
        os.setgroups([])
        os.setresgid(NOBODY, NOBODY, NOBODY)
        os.setresuid(NOBODY, NOBODY, NOBODY)
    call(libc.capset, pack(CAPABILITY_VERSION, 0, size=4), pack(kept, kept, kept, 0, 0, 0, size=4))
    if keep_override:
        call(libc.prctl, PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_DAC_OVERRIDE, 0, 0)
    call(libc.prctl, PR_SET_DUMPABLE, 1, 0, 0, 0)  # as execve would: the broker reads the program's memory


def install_filter(code: bytes, seccomp: int, flags: int) -> int:
    instructions = ctypes.create_string_buffer(code)
    program = pack(len(code) // 8, ctypes.addressof(instructions))
    return call(libc.syscall, seccomp, SECCOMP_SET_MODE_FILTER, flags, program)
