"""Keeps signals from failing the calls that gate makes for the program.

A signal can interrupt a call while it waits for the broker, before anything is done. Python repeats only the
calls that can be interrupted without a sandbox, so the others are made to, once the program has a handler.
"""

import sys

from gate_driver import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any, Callable

BROKERED = """chmod chown fchmod fchown getpgid getpriority getsid getxattr kill killpg lchown link listxattr
    mkdir mkfifo mknod remove removexattr rename replace rmdir sched_getaffinity sched_setaffinity setpriority
    setxattr symlink truncate umask unlink utime"""


class Repeating:
    """Passes for a built-in function: in a class, in a pickle, and in sets such as os.supports_fd."""

    def __init__(self, function: "Callable[..., object]") -> None:
        self.__wrapped__, self.__doc__, self.__module__ = function, function.__doc__, "posix"

    def __call__(self, *args: object, **kwargs: object) -> object:
        while True:
            try:
                return self.__wrapped__(*args, **kwargs)
            except InterruptedError as error:
                if error.__traceback__ and error.__traceback__.tb_next:  # a handler raised it
                    raise

    def __getattr__(self, name: str) -> "Any":
        return getattr(self.__wrapped__, name)

    def __eq__(self, other: object) -> bool:
        return other is self or other is self.__wrapped__

    def __hash__(self) -> int:
        return hash(self.__wrapped__)

    def __reduce__(self) -> str:
        return self.__wrapped__.__name__

    def __repr__(self) -> str:
        return repr(self.__wrapped__)


def repeat_calls() -> None:
    posix = vars(sys.modules["posix"])
    repeating = {id(posix[name]): Repeating(posix[name]) for name in BROKERED.split() if name in posix}
    for module in list(sys.modules.values()):  # any may have said `from os import mkdir`
        if type(module) is type(sys):
            names = vars(module)
            for name, value in names.copy().items():
                if id(value) in repeating:
                    names[name] = repeating[id(value)]
