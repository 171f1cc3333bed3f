"""Sets up what a harness adds around the code: the prelude and the inputs."""

import sys

import gate_driver
from gate_driver import job, part, sources


def prepare(namespace: "dict[str, object]") -> None:
    """Run the prelude and bind the inputs."""
    if job["prelude"]:
        filename = part("imports").PRELUDE
        sources[filename] = job["prelude"]
        exec(compile(job["prelude"], filename, "exec"), namespace)
    bind_inputs(namespace)


def bind_inputs(namespace: "dict[str, object]") -> None:
    if job["inputs"]:
        part("imports")
        import json

        namespace.update(json.loads(job["inputs"]))


def begin() -> None:
    """Prepare the main module. A failing prelude is gate's failure, not the program's."""
    try:
        prepare(vars(gate_driver.main))
    except BaseException as error:
        report = part("report")
        line = report.line_of(error, part("imports").PRELUDE)
        part("link").ask("failed", f"the prelude failed at line {line}: {report.summary(error)}")
        raise
    if job["prelude"]:
        part("link").ask("ready")
    sys.path.insert(0, job["folder"])
