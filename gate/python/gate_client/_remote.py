"""The transport to `gate serve`."""

from __future__ import annotations

import contextlib
import http.client
import selectors
import socket
import ssl
import threading
import time
import urllib.parse
from concurrent.futures import Future
from typing import Any

from ._results import GateError
from ._transport import Listener, Transport, closed_error, decode, encode, settle

CONNECT_SECONDS = 10
# Beyond the longest run that a server allows, with its wait in the queue.
ANSWER_SECONDS = 900
# Well inside the server's own limit, so that it never closes a connection as a request sets out.
IDLE_SECONDS = 5
# How long a call waits for a cancelled one to be rolled back.
ROLLBACK_SECONDS = 30

ROUTES = {
    "check": ("POST", "/v1/check"),
    "run": ("POST", "/v1/run"),
    "repl.open": ("POST", "/v1/repls"),
    "repl.run": ("POST", "/v1/repls/{repl}/run"),
    "repl.interrupt": ("POST", "/v1/repls/{repl}/interrupt"),
    "repl.reset": ("POST", "/v1/repls/{repl}/reset"),
    "repl.close": ("DELETE", "/v1/repls/{repl}"),
    "tool.answer": ("POST", "/v1/runs/{run}/tool-calls/{number}"),
    "files.list": ("GET", "/v1/files"),
    "files.get": ("GET", "/v1/files/{file}"),
    "files.put": ("PUT", "/v1/files/{file}"),
    "files.delete": ("DELETE", "/v1/files/{file}"),
    "history.list": ("GET", "/v1/history"),
    "history.diff": ("GET", "/v1/history/{entry}/diff"),
    "history.undo": ("POST", "/v1/history/{entry}/undo"),
    "history.apply": ("POST", "/v1/history/{entry}/apply"),
}


class Remote(Transport):
    """Makes each call on a thread and a connection of its own. Nothing is retried or redirected."""

    def __init__(self, url: str, token: str, ssl_context: ssl.SSLContext | None) -> None:
        self._url = urllib.parse.urlsplit(url.strip())
        if self._url.scheme not in ("http", "https") or not self._url.hostname or self._url.username:
            raise ValueError("url must look like https://HOST:PORT or http://HOST:PORT")
        token = token.strip()
        if not (token and token.isascii() and token.isprintable()):
            raise ValueError("token must be the text that `gate token add` printed")
        self._port = self._url.port or (443 if self._url.scheme == "https" else 80)
        self._authorization = f"Bearer {token}"
        self._ssl_context = (
            (ssl_context or ssl.create_default_context()) if self._url.scheme == "https" else None
        )
        self._closed = False
        self._idle: list[tuple[http.client.HTTPConnection, float]] = []
        self._active: set[http.client.HTTPConnection] = set()
        self._cancelled: dict[http.client.HTTPConnection, threading.Event] = {}
        self._repls: set[str] = set()
        super().__init__()

    def call(self, method: str, params: dict[str, Any], listener: Listener | None = None) -> Future[Any]:
        if self._closed:
            raise closed_error()
        future: Future[Any] = Future()
        if method == "ready":
            future.set_result(None)
            return future
        request = _Request(method, params, listener)
        threading.Thread(target=self._serve, args=(request, future), name="gate call", daemon=True).start()
        return future

    def close(self) -> None:
        self._closed = True
        for connection in list(self._active):
            _hang_up(connection)
        for repl in list(self._repls):
            self._serve(_Request("repl.close", {"repl": repl}), Future())
        while self._idle:
            self._idle.pop()[0].close()

    def disown(self) -> None:
        for connection in [*self._active, *(connection for connection, _ in self._idle)]:
            if connection.sock is not None:
                socket.close(connection.sock.detach())
        self._idle, self._active, self._cancelled, self._repls = [], set(), {}, set()

    def _serve(self, request: _Request, future: Future[Any]) -> None:
        try:
            outcome = self._exchange(request, future)
        except (OSError, http.client.HTTPException) as error:
            unreachable = GateError(f"no answer from {self._url.geturl()}: {error}", "unavailable")
            outcome = closed_error() if self._closed else unreachable
        except Exception as error:
            outcome = error
        settle(future, outcome)

    def _exchange(self, request: _Request, future: Future[Any]) -> Any:
        self._await_cancelled()
        connection, finished = self._take_connection(), threading.Event()

        def hang_up_if_cancelled(done: Future[Any]) -> None:
            if done.cancelled() and not finished.is_set():
                self._cancelled[connection] = finished
                _hang_up(connection, socket.SHUT_WR)  # the answer still comes, once the run has ended

        self._active.add(connection)
        try:
            future.add_done_callback(hang_up_if_cancelled)
            if self._closed and request.method != "repl.close":
                raise closed_error()
            headers = {"Authorization": self._authorization, "Content-Type": request.media_type}
            # A server that refuses a large body answers without reading it.
            with contextlib.suppress(ConnectionError, ssl.SSLEOFError):
                connection.request(
                    request.verb, self._url.path.rstrip("/") + request.path, request.body, headers
                )
            response = connection.getresponse()
            streamed = response.getheader("Content-Type") == "application/x-ndjson"
            last = _read_events(response, request.listener) if streamed else None
            body = response.read()
        except BaseException:
            connection.close()
            raise
        finally:
            finished.set()
            self._active.discard(connection)
        if self._closed or future.cancelled() or response.will_close or response.status >= 300:
            connection.close()
        else:
            self._idle.append((connection, time.monotonic()))
        if last is None:
            return self._read_answer(request, response, body)
        if "error" in last:
            raise GateError(last["error"]["message"], last["error"]["code"])
        return last["result"]

    def _await_cancelled(self) -> None:
        for connection, finished in list(self._cancelled.items()):
            if not finished.wait(ROLLBACK_SECONDS):
                _hang_up(connection)
            self._cancelled.pop(connection, None)

    def _read_answer(self, request: _Request, response: http.client.HTTPResponse, body: bytes) -> Any:
        if response.status >= 300:
            raise _refusal(response, body)
        if request.method == "files.get":
            return body
        answer = decode(body) if body else None
        if request.method == "repl.open" and answer:
            self._repls.add(answer["id"])
        elif request.method == "repl.close":
            self._repls.discard(request.repl)
        return answer

    def _take_connection(self) -> http.client.HTTPConnection:
        with contextlib.suppress(IndexError):
            while True:
                connection, since = self._idle.pop()
                if time.monotonic() - since < IDLE_SECONDS and _is_open(connection):
                    return connection
                connection.close()
        host = self._url.hostname or ""
        if self._ssl_context:
            connection = http.client.HTTPSConnection(
                host, self._port, timeout=CONNECT_SECONDS, context=self._ssl_context
            )
        else:
            connection = http.client.HTTPConnection(host, self._port, timeout=CONNECT_SECONDS)
        connection.connect()
        connection.sock.settimeout(ANSWER_SECONDS)
        return connection


class _Request:
    """A call in its HTTP form."""

    def __init__(self, method: str, params: dict[str, Any], listener: Listener | None = None) -> None:
        if "prelude" in params:
            raise ValueError("a server takes no prelude from its clients: use `gate serve --prelude`")
        fields = dict(params)
        self.method, self.listener = method, listener
        self.repl: str = fields.pop("repl", "")
        self.verb, route = ROUTES[method]
        self.path = route.format(
            repl=self.repl,
            run=urllib.parse.quote(fields.pop("run", ""), safe=""),
            number=fields.pop("number", ""),
            file=urllib.parse.quote(fields.pop("file", "")),
            entry=urllib.parse.quote(fields.pop("entry", ""), safe=""),
        )
        self.media_type = "application/octet-stream" if "data" in fields else "application/json"
        document = fields.get("answer", fields)
        self.body: bytes | None = encode(document) if self.verb == "POST" else fields.get("data")


def _read_events(response: http.client.HTTPResponse, listener: Listener | None) -> Any:
    """Pass on each line but the last, which holds the result or an error."""
    for line in response:
        if not line.endswith(b"\n"):
            break
        event = decode(line)
        if "result" in event or "error" in event:
            return event
        if listener is not None:
            listener(event)
    raise ConnectionError("the answer broke off")


def _is_open(connection: http.client.HTTPConnection) -> bool:
    """An idle connection has something to read only once the server has closed it."""
    with selectors.DefaultSelector() as selector:
        selector.register(connection.sock, selectors.EVENT_READ)
        return not selector.select(0)


def _hang_up(connection: http.client.HTTPConnection, ways: int = socket.SHUT_RDWR) -> None:
    """Have the server cancel the run. Closing both ways also wakes the thread that waits on it."""
    sock = connection.sock
    if sock is not None:
        with contextlib.suppress(OSError):
            socket.socket.shutdown(sock, ways)  # below TLS, whose state that thread is using


def _refusal(response: http.client.HTTPResponse, body: bytes) -> GateError:
    wait = response.getheader("Retry-After", "")
    retry_after = float(wait) if wait.isdecimal() else None
    try:
        error = decode(body)["error"]
        return GateError(error["message"], error["code"], retry_after)
    except (GateError, KeyError, TypeError):  # a proxy's page, say
        return GateError(f"the server answered {response.status} {response.reason}", "failed", retry_after)
