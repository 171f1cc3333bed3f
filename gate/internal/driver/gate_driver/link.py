"""Talks to the supervisor.

All of a program's processes share one channel, so it carries only short lines. Each message travels on a
connection of its own, which the supervisor sends down the channel on request.
"""

import marshal
import sys

from gate_driver import CHANNEL, TYPE_CHECKING, tell

if TYPE_CHECKING:
    from typing import Any, BinaryIO, Iterable

DESCRIPTOR_SIZE = 4


def receive_descriptor(source: int) -> int:
    import _socket

    socket = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM, 0, source)
    try:
        socket.settimeout(None)  # the program may have set a default
        _, rights, _, _ = socket.recvmsg(1, _socket.CMSG_LEN(DESCRIPTOR_SIZE), _socket.MSG_CMSG_CLOEXEC)
    finally:
        socket.detach()
    if not rights:
        raise OSError("no descriptor is free to reach gate with")
    return int.from_bytes(rights[0][2], sys.byteorder)


def connect() -> "BinaryIO":
    import _socket  # noqa: F401 (a connection that was asked for must be received)

    tell(b"connect")
    return open(receive_descriptor(CHANNEL), "rb")


def send(connection: "BinaryIO", fields: "Iterable[str | bytes]") -> None:
    encoded = [f if isinstance(f, bytes) else f.encode("utf-8", "backslashreplace") for f in fields]
    body = b"".join(len(field).to_bytes(4, "little") + field for field in encoded)
    with open(connection.fileno(), "wb", closefd=False) as writer:
        writer.write(len(body).to_bytes(4, "little") + body)


def ask(*fields: "str | bytes") -> "Any":
    """Send a message, whose first field is its kind, and wait for the answer."""
    with connect() as connection:
        send(connection, fields)
        return marshal.loads(connection.read())  # marshal.load can turn an interrupt into an EOFError


def ask_for_file(kind: str) -> int:
    with connect() as connection:
        send(connection, [kind])
        return receive_descriptor(connection.fileno())
