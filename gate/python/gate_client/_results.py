"""What calls return and raise."""

from __future__ import annotations

import base64
from dataclasses import dataclass, field
from typing import Any, Iterable

from ._values import Decoder, Repr

RESULT_VERSION = 1


class GateError(Exception):
    """gate could not judge or run the code. A denial, a crash or a limit is a Result instead.

    `code` names the kind of failure, such as "bad_request" or "rate_limited".
    `retry_after` is the number of seconds that a server asked to wait, or None.
    """

    def __init__(self, message: str, code: str = "failed", retry_after: float | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.retry_after = retry_after


# The codes of a step whose REPL has gone, as an idle one does on a server, and what to tell the model then.
REPL_GONE = ("not_found", "state_lost")
STATE_LOST = (
    "The interpreter's state was lost, and the step did not finish. Repeat the definitions that it needs."
)


@dataclass(frozen=True)
class Finding:
    """One thing that a rule objects to. Lines and columns count from 1, and the end is exclusive."""

    rule: str
    level: str
    message: str
    help: str
    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    cell: int | None = None
    runtime: bool = False
    """It was found while the code ran, and not in its text beforehand."""


@dataclass(frozen=True)
class File:
    """A file that a run created or changed, or a figure, an image or a page that it showed."""

    path: str
    media_type: str
    size: int
    data: bytes | None = field(repr=False)
    """None once the run's files exceed the output limit."""
    figure: bool = False
    """A figure is not in the workspace: its path is only a name."""


@dataclass(frozen=True)
class Change:
    """What happened to one path of the workspace."""

    path: str
    kind: str
    """"created", "changed" or "deleted"."""
    size: int


@dataclass(frozen=True)
class HistoryEntry:
    """What one run, step, undo or apply did to the workspace."""

    id: str
    time: str
    """In the form of RFC 3339."""
    action: str
    """"run", "step", "dry-run", "undo" or "apply"."""
    label: str
    """The program, or the id of the entry that was undone or applied."""
    stopped: bool
    """The run did not end by itself."""
    changes: list[Change]
    set_aside: list[Change]
    """Changes that did not reach the workspace. Gate.apply makes them."""
    left: list[str]
    """Files that were left alone, because another program changed or removed them."""


@dataclass(frozen=True)
class Result:
    """The verdict on some code and, if it ran, how that went."""

    verdict: str
    """"allow", "warn" or "deny"."""
    findings: list[Finding]
    feedback: str
    """A short text for the model that wrote the code."""
    status: str | None
    """"exited", "signaled", "cancelled" or the limit that ended the run. None if nothing ran."""
    exit_code: int | None
    stdout: str
    stderr: str
    value: Any
    """The last expression's value. Whatever part of it cannot travel is a Repr."""
    files: list[File]
    state_lost: bool
    """A REPL's interpreter has ended, so that the next step starts fresh."""
    raw: dict[str, Any] = field(repr=False)
    """The whole JSON document, with usage, enforcement and changes."""
    history_id: str | None = None
    """The run's entry in the history, for Gate.diff, undo and apply. None if it has none."""
    set_aside: list[Change] = field(default_factory=list)
    """Changes that did not reach the workspace, as after a limit."""
    observation: str = field(default="", repr=False)
    """The one bounded text to hand to a model: the feedback, the output, the value and the files."""

    @property
    def ok(self) -> bool:
        """The code ran and exited with 0 or, if it was only checked, is not denied."""
        if self.status is None:
            return self.verdict in ("allow", "warn")
        return self.status == "exited" and self.exit_code == 0


def read_result(document: Any) -> Result:
    try:
        if document["version"] != RESULT_VERSION:
            raise GateError(
                f"gate answered in version {document['version']} of its format, and this gate_client "
                f"reads version {RESULT_VERSION}: upgrade gate_client"
            )
        run = document.get("run", {})
        return Result(
            verdict=document["verdict"],
            findings=[
                _finding(file["path"], item) for file in document["files"] for item in file["findings"]
            ],
            feedback=document.get("feedback", ""),
            status=run.get("status"),
            exit_code=run.get("exit_code"),
            stdout=run.get("stdout", ""),
            stderr=run.get("stderr", ""),
            value=_value(run),
            observation=document.get("observation", ""),
            files=[_file(item) for item in run.get("files", ())],
            state_lost=run.get("state_lost", False),
            raw=document,
            history_id=run.get("history"),
            set_aside=_changes(run.get("set_aside", ())),
        )
    except (KeyError, TypeError) as error:
        raise GateError(f"the answer is not a result of gate: {error!r}") from error


def read_entry(item: Any) -> HistoryEntry:
    return HistoryEntry(
        **{name: item[name] for name in ("id", "time", "action", "label", "stopped")},
        changes=_changes(item["changes"]),
        set_aside=_changes(item["set_aside"]),
        left=item.get("left", []),
    )


def _value(run: dict[str, Any]) -> Any:
    try:
        return Decoder(lenient=True).decode(run.get("value"), run.get("value_types"))
    except ValueError:  # the code can send any types
        return Repr(run.get("value_repr", ""))


def _changes(items: Iterable[dict[str, Any]]) -> list[Change]:
    return [Change(item["path"], item["kind"], item["size"]) for item in items]


def _finding(path: str, item: dict[str, Any]) -> Finding:
    names = ("rule", "level", "message", "help", "line", "column", "end_line", "end_column")
    fields = {name: item[name] for name in names}
    return Finding(path=path, cell=item.get("cell"), runtime=item.get("runtime", False), **fields)


def _file(item: dict[str, Any]) -> File:
    # An empty file has no "data" either.
    has_data = "data" in item or item["size"] == 0
    data = base64.b64decode(item.get("data", "")) if has_data else None
    return File(item["path"], item["media_type"], item["size"], data, item.get("figure", False))
