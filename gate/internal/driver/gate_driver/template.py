"""Makes a preloaded interpreter a template, and each of its forks like a fresh one."""

import os
import sys

import gate_driver
from gate_driver import CHANNEL, TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any


def load_launcher() -> "Any":
    """Load the runner's launcher, and forget its imports, or importing ctypes would go unjudged."""
    launcher, known = type(sys)("gate_launcher"), set(sys.modules)
    with open(os.environ["GATE_TEMPLATE"], "rb") as file:
        exec(compile(file.read(), "<launcher>", "exec"), vars(launcher))
    for name in sys.modules.keys() - known:
        del sys.modules[name]
    return launcher


def fork_for_runs(launcher: "Any") -> None:
    """Return only in a fork, inside its sandbox."""
    own_files = os.path.dirname(os.environ["GATE_TEMPLATE"])
    files = launcher.serve(int(os.environ["GATE_TEMPLATE_SOCKET"]))
    gate_driver.own_file = gate_driver.own_file.replace(own_files, files)
    gate_driver.__path__[0] = gate_driver.__path__[0].replace(own_files, files)
    gate_driver.channel_inode = os.fstat(CHANNEL).st_ino
    os.set_inheritable(CHANNEL, False)
    forget_template(sys.modules)


def forget_template(modules: "dict[str, Any]") -> None:
    """Renew what modules have drawn or noted as they loaded. The module random does that by itself."""
    if "numpy.random" in modules:
        modules["numpy.random"].seed()
    if "torch" in modules:
        modules["torch"].default_generator.seed()
    if "tempfile" in modules:
        modules["tempfile"].tempdir = None
    if "multiprocessing.process" in modules:
        process = modules["multiprocessing.process"]
        process.ORIGINAL_DIR, process.current_process().authkey = os.getcwd(), os.urandom(32)
