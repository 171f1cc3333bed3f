"""Runs a program that needs more than a bare exec: local modules, a prelude, inputs, tools or a report."""

import posix
import sys

import gate_driver
from gate_driver import TYPE_CHECKING, job, part

if TYPE_CHECKING:
    from typing import Any


def run() -> None:
    if job["modules"]:
        part("imports").offer(job["modules"])
    if job["prelude"] or job["tools"]:
        part("session").begin()
    else:
        sys.path.insert(0, job["folder"])
    if not job["report"]:
        execute()
        return
    report = part("report")
    report.watch()
    pid = posix.getpid()
    try:
        # Under a frame of report's, a module's imports would count as the driver's own.
        value = execute() if job["module"] else report.evaluate()
    except BaseException as error:
        if posix.getpid() == pid:
            report.ended(None, error)
        raise
    if posix.getpid() == pid:
        report.ended(value, None)


def execute() -> "Any":
    """Run the code as Python would. A module is loaded as any import is, so only as judged text."""
    if job["inputs"]:
        part("session").bind_inputs(vars(gate_driver.main))
    if not job["module"]:
        return exec(compile(job["text"], job["filename"], "exec"), vars(gate_driver.main))
    folder = sys.path.pop(0)
    import runpy

    sys.path.insert(0, folder)
    runpy._run_module_as_main(job["module"])  # type: ignore[attr-defined]
