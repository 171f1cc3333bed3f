"""Runs a program that needs more than a bare exec: local modules, a prelude, inputs or a report."""

import posix
import sys

import gate_driver
from gate_driver import job, part


def run() -> None:
    if job["modules"]:
        part("imports").offer(job["modules"])
    if job["prelude"] or job["inputs"]:
        part("session").begin()
    else:
        sys.path.insert(0, job["folder"])
    if not job["report"]:
        exec(compile(job["text"], job["filename"], "exec"), vars(gate_driver.main))
        return
    report = part("report")
    report.watch()
    pid = posix.getpid()
    try:
        value = report.evaluate()
    except BaseException as error:
        if posix.getpid() == pid:
            report.ended(None, error)
        raise
    if posix.getpid() == pid:
        report.ended(value, None)
