"""Sets up what a harness adds around the code: the tools, the prelude and the inputs."""

import sys

import gate_driver
from gate_driver import job, part, sources


def prepare(namespace: "dict[str, object]") -> None:
    """Bind the tools, and then run the prelude, which may build on them."""
    bind_tools(namespace)
    if job["prelude"]:
        filename = part("imports").PRELUDE
        sources[filename] = job["prelude"]
        exec(compile(job["prelude"], filename, "exec"), namespace)


def bind_tools(namespace: "dict[str, object]") -> None:
    for name in job["tools"]:
        part("imports")
        namespace[name] = part("tools").stand_in(name)


def bind_inputs(namespace: "dict[str, object]") -> None:
    if job["inputs"]:
        part("imports")
        import json

        inputs, types = json.loads(job["inputs"]), json.loads(job["input_types"] or "{}")
        for name in types:
            try:
                inputs[name] = part("values").Decoder().decode(inputs[name], types[name])
            except (ImportError, ValueError) as error:
                raise ValueError(f"the input {name} cannot be rebuilt in the sandbox: {error}") from None
        namespace.update(inputs)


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
