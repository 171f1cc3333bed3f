"""The options of Gate and AsyncGate, and the calls that both make."""

from __future__ import annotations

import os
import ssl
import weakref
from concurrent.futures import Future
from typing import Any, Iterable, Mapping, Sequence, Union

from ._live import LiveRun, OnOutput, Tools, check_tools
from ._local import Local, find_binary
from ._remote import Remote
from ._results import GateError, Result
from ._transport import Listener, Transport
from ._values import Encoder, TooLarge

Amount = Union[int, float, str]
"""A limit: bytes, seconds or a count, or text as the flag takes it, such as "512MiB" or "2m"."""
StrPath = Union[str, "os.PathLike[str]"]


class Client:
    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        ssl_context: ssl.SSLContext | None = None,
        binary: StrPath | None = None,
        workspace: StrPath | None = None,
        python: StrPath | None = None,
        runtime: str | None = None,
        image: str | None = None,
        prelude: str | None = None,
        tools: Tools | None = None,
        tool_timeout: Amount | None = None,
        tool_calls: int | None = None,
        preload: Iterable[str] = (),
        pool_size: int | None = None,
        allow: Iterable[str] = (),
        allow_host: str | Iterable[str] = (),
        profile: str | None = None,
        policy: StrPath | Iterable[StrPath] = (),
        forbid_import: Iterable[str] = (),
        allow_import: Iterable[str] = (),
        config: StrPath | None = None,
        env: Mapping[str, str] | Iterable[str] = (),
        read: StrPath | Iterable[StrPath] = (),
        write: StrPath | Iterable[StrPath] = (),
        writes: str | None = None,
        no_history: bool = False,
        history_size: Amount | None = None,
        history_age: str | None = None,
        dry_run: bool = False,
        warn_only: bool = False,
        audit: StrPath | None = None,
        audit_code: bool = False,
        min_free_disk: Amount | None = None,
        require_isolation: bool = False,
        allow_unconfined: bool = False,
        host_shm: bool = False,
        memory: Amount | None = None,
        timeout: Amount | None = None,
        cpus: Amount | None = None,
        cpu_time: Amount | None = None,
        processes: int | None = None,
        open_files: int | None = None,
        disk: Amount | None = None,
        files: int | None = None,
        tmp: Amount | None = None,
        output_limit: Amount | None = None,
        io_rate: Amount | None = None,
        network_bytes: Amount | None = None,
        network_rate: Amount | None = None,
        network_connections: int | None = None,
    ) -> None:
        """Start gate or, given `url` and `token`, use a `gate serve`.

        The binary is `binary`, else GATE_BINARY, else gate on PATH. `prelude` is trusted source text.
        `tools` maps names to functions that all code may call, and that run in this process.
        Every other option is the flag of the same name. A server's operator sets them all, so with
        `url` only `tools` and the limits may be given, and the limits only to lower them.
        """
        limits = _given(
            memory=memory,
            timeout=timeout,
            cpus=cpus,
            cpu_time=cpu_time,
            processes=processes,
            open_files=open_files,
            disk=disk,
            files=files,
            tmp=tmp,
            output_limit=output_limit,
            io_rate=io_rate,
            network_bytes=network_bytes,
            network_rate=network_rate,
            network_connections=network_connections,
        )
        flags = _given(
            workspace=workspace,
            python=python,
            runtime=runtime,
            image=image,
            tool_timeout=tool_timeout,
            tool_calls=tool_calls,
            preload=preload,
            pool_size=pool_size,
            allow=allow,
            allow_host=allow_host,
            profile=profile,
            policy=policy,
            forbid_import=forbid_import,
            allow_import=allow_import,
            config=config,
            read=read,
            write=write,
            writes=writes,
            no_history=no_history,
            history_size=history_size,
            history_age=history_age,
            dry_run=dry_run,
            warn_only=warn_only,
            audit=audit,
            audit_code=audit_code,
            min_free_disk=min_free_disk,
            require_isolation=require_isolation,
            allow_unconfined=allow_unconfined,
            host_shm=host_shm,
        )
        # These go through the pipe, since any user can read a command line.
        settings = _given(prelude=prelude, env=_variables(env) or None)

        self._tools = check_tools(tools)
        self._transport: Transport
        if url is None:
            if token is not None or ssl_context is not None:
                raise ValueError("token and ssl_context need a url")
            self._limits = {}
            self._transport = Local([find_binary(binary), "rpc", *_arguments({**flags, **limits})], settings)
        else:
            refused = [*flags, *settings, *_given(binary=binary)]
            if refused:
                raise ValueError(f"with url, only the server's operator can set {', '.join(refused)}")
            self._limits = limits
            self._transport = Remote(url, token or "", ssl_context)
        self._close = weakref.finalize(self, self._transport.close)
        self._started()

    def _started(self) -> None:
        """Runs at the end of __init__, which spares a subclass repeating the options."""

    def _call(self, method: str, listener: Listener | None = None, **params: object) -> Future[Any]:
        # result.history_id is None after a run that changed nothing, which must not undo an earlier one.
        if not params.get("entry", True):
            raise GateError('name an entry of the history by its id, or as "latest"', "bad_request")
        return self._transport.call(method, _given(**params), listener)

    def _live(self, on_output: OnOutput | None, *tools: Tools | None) -> LiveRun:
        """Prepare a run. Later tools replace earlier ones of the same name."""
        joined = {name: tool for more in (self._tools, *tools) for name, tool in check_tools(more).items()}
        return LiveRun(self._call, joined, on_output)

    def _check_request(self, code: str, path: str | None) -> dict[str, Any]:
        request = self._request(code)
        return {"code": code, "path": path} if path else {**request, "tools": list(self._tools) or None}

    def _request(
        self,
        code: str,
        inputs: Mapping[str, Any] | None = None,
        limits: Mapping[str, Amount | None] | None = None,
        args: Sequence[str] = (),
        stdin: str | None = None,
    ) -> dict[str, Any]:
        if not isinstance(code, str):
            raise TypeError(f"code must be str, not {type(code).__name__}")
        lowered = {**self._limits, **_given(**limits or {})}
        return {
            "code": code,
            **_encode_inputs(inputs or {}),
            "args": _texts(args) or None,
            "stdin": stdin,
            "limits": {name.replace("output_limit", "output"): lowered[name] for name in lowered} or None,
        }


def _encode_inputs(inputs: Mapping[str, Any]) -> dict[str, Any]:
    forms = {}
    for name, value in dict(inputs).items():
        try:
            forms[name] = Encoder(exact=True).encode(value)
        except TooLarge as error:
            raise GateError(f"the input {name} cannot be sent: {error}", "bad_request") from None
        except TypeError as error:
            raise TypeError(f"the input {name}: {error}") from None
    return {
        "inputs": {name: plain for name, (plain, _) in forms.items()} or None,
        "input_types": {name: types for name, (_, types) in forms.items() if types} or None,
    }


def check_bound(result: Result) -> None:
    if not result.ok:
        raise GateError(f"the variables were not bound: {result.feedback}")


def file_names(listing: Any) -> list[str]:
    return [entry["path"] for entry in listing["files"] if entry["type"] == "file"]


def as_bytes(data: bytes | str) -> bytes:
    return data.encode() if isinstance(data, str) else memoryview(data).tobytes()


def _given(**options: Any) -> dict[str, Any]:
    return {
        name: value for name, value in options.items() if not (value is None or value is False or value == ())
    }


def _texts(value: object) -> list[str]:
    """One value or several, each as text."""
    values = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return [os.fspath(item) if isinstance(item, os.PathLike) else str(item) for item in values]


def _variables(env: Mapping[str, str] | Iterable[str]) -> list[str]:
    if isinstance(env, Mapping):
        return [
            "=".join((name, value)) for name, value in env.items()
        ]  # join refuses None and other non-text
    return _texts(env)


def _arguments(flags: Mapping[str, object]) -> list[str]:
    arguments = []
    for name, value in flags.items():
        flag = "--" + name.replace("_", "-")
        arguments += [flag] if value is True else [f"{flag}={text}" for text in _texts(value)]
    return arguments
