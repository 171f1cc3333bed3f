"""Stands in for "python -c" and "python -m" in the interpreters that process pools start."""

import os
import sys

import gate_driver
from gate_driver import job, link, part, patches

command: "list[str]" = []


def receive(arguments: "list[str]") -> None:
    command[:] = arguments
    job.update(link.ask("job"))
    job.update(script_file=job["file"], file="", argv=[arguments[0], *arguments[2:]])
    job.update(is_step=job["mode"] == "repl", mode="worker")
    patches.add("multiprocessing.spawn")


def run() -> None:
    part("imports").offer(job["modules"])
    option, target = command[:2]
    sys.path.insert(0, os.getcwd())
    if option == "-m":
        import runpy

        runpy.run_module(target, run_name="__main__", alter_sys=True)
        return
    if not job["script_file"] and not job["is_step"]:
        gate_driver.main.__getattr__ = attribute_of_script  # type: ignore[method-assign]
    exec(compile(target, "<gate_driver command>", "exec"), vars(gate_driver.main))


def import_main(path: str) -> None:
    """Replace multiprocessing's own way to load the parent's script, which would read it from the disk."""
    if sys.modules["__main__"].__name__ == "__mp_main__":
        return
    module = type(sys)("__mp_main__")
    vars(module)["__builtins__"] = vars(sys.modules["builtins"])  # exec would give it the driver's copy
    if job["script_file"]:
        module.__file__ = path
    sys.modules["__mp_main__"] = module
    part("session").prepare(vars(module))
    part("session").bind_inputs(vars(module))
    exec(compile(job["text"], job["filename"], "exec"), vars(module))
    sys.modules["__main__"] = module


def attribute_of_script(name: str) -> object:
    """Load code that has no file only when a worker needs it, since it may lack a main guard."""
    if name.startswith("__"):
        raise AttributeError(name)
    import_main("")
    return getattr(sys.modules["__main__"], name)
