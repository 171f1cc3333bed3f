"""Prints the driver, with all its parts, as one .pyc file."""

import importlib.util
import marshal
import pathlib
import sys

EMPTY_BUNDLE = 'bundle: "dict[str, bytes]" = {}'


def compiled(name: str, text: str) -> bytes:
    return marshal.dumps(compile(text, f"<{name}>", "exec"))


folder = pathlib.Path(__file__).with_name("gate_driver")
texts = {f"gate_driver.{file.stem}": file.read_text("utf-8") for file in folder.glob("*.py")}
before, after = texts.pop("gate_driver.__init__").split(EMPTY_BUNDLE)
bundle = {name: compiled(name, text) for name, text in texts.items()}
header = importlib.util.MAGIC_NUMBER + bytes(12)
sys.stdout.buffer.write(header + compiled("gate_driver", f"{before}bundle = {bundle!r}{after}"))
