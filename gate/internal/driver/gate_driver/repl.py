"""Runs one step after another in the same globals."""

import io
import posix
import sys

import gate_driver
from gate_driver import failure, imports, job, link, report, session, signal, sources, streams


class Interrupts:
    """Lets SIGINT reach the step, and holds it back while the driver has control."""

    def __init__(self) -> None:
        self.pending = False
        self.handler = signal.default_int_handler
        signal.signal(signal.SIGINT, self.remember)

    def remember(self, number: int, frame: object) -> None:
        self.pending = True

    def allow(self) -> None:
        signal.signal(signal.SIGINT, self.handler)
        if self.pending:
            self.pending = False
            raise KeyboardInterrupt

    def hold(self) -> None:
        handler = signal.signal(signal.SIGINT, self.remember)
        if handler != self.remember:
            self.handler = handler


def run() -> None:
    interrupts = Interrupts()
    pid = posix.getpid()
    session.begin()
    report.watch()
    keeper = streams.Keeper()
    while True:
        error = step(interrupts, pid)
        keeper.restore()
        if error is not None:
            show(error)
            streams.flush(sys.stdout, sys.stderr)
        exit_code = report.exit_code_of(error)
        if posix.getpid() != pid:
            posix._exit(exit_code)
        del error
        job.update(link.ask("done", str(exit_code)))
        while job["mode"] == "flush":
            report.flush_files()
            job.update(link.ask("done", "0"))
        if job["mode"] == "exit":
            return prepare_exit()
        if job["was_interrupted"]:  # the signal was meant for the step before
            interrupts.pending = False
        session.bind_tools(vars(gate_driver.main))


def prepare_exit() -> None:
    """Python will now join threads and run atexit's handlers, and either may outlast the deadline."""
    report.exit_code = 0
    signal.signal(signal.SIGINT, signal.default_int_handler)


def step(interrupts: Interrupts, pid: int) -> "BaseException | None":
    sources[job["filename"]] = job["text"]
    imports.offer(job["modules"])
    sys.argv[:] = job["argv"]
    sys.stdin = io.TextIOWrapper(io.BytesIO(job["stdin"]), encoding="utf-8")
    imports.forget_listings()
    try:
        try:
            interrupts.allow()
            value = report.evaluate()
            if posix.getpid() == pid:
                report.ended(value, None)
        finally:
            interrupts.hold()
    except BaseException as error:
        interrupts.hold()
        if posix.getpid() == pid:
            report.ended(None, error)
        return error
    return None


def show(error: BaseException) -> None:
    try:
        if not isinstance(error, SystemExit):
            failure.show(error)
        elif error.code is not None and not isinstance(error.code, int):
            print(error.code, file=sys.stderr)
    except Exception:
        pass  # the step has broken its own streams or hook, which is no reason to lose its state
