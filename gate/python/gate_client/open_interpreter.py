"""Runs Open Interpreter's Python on gate: interpreter.computer.languages = [python_language(gate)]."""

from __future__ import annotations

import base64
from typing import Iterator

from ._results import REPL_GONE, STATE_LOST, GateError
from ._sync import Gate

IMAGE_FORMATS = {"image/png": "base64.png", "image/jpeg": "base64.jpeg"}


def python_language(gate: Gate) -> type:
    """Return a language class. Open Interpreter makes an instance of it, which is one REPL of the Gate."""

    class Python:
        name = "Python"
        file_extension = "py"
        aliases = ("py",)

        def __init__(self) -> None:
            self.repl = gate.repl()

        def run(self, code: str) -> Iterator[dict[str, str]]:
            try:
                result = self.repl.run(code)
            except GateError as error:
                if error.code not in REPL_GONE:
                    raise
                self.repl = gate.repl()
                yield {"type": "console", "format": "output", "content": STATE_LOST}
                return
            yield {"type": "console", "format": "output", "content": result.observation}
            # HTML stays out, since Open Interpreter would render it outside the sandbox.
            for file in result.files:
                if file.data and file.media_type in IMAGE_FORMATS:
                    content = base64.b64encode(file.data).decode()
                    yield {"type": "image", "format": IMAGE_FORMATS[file.media_type], "content": content}

        def stop(self) -> None:
            self.repl.interrupt()

        def terminate(self) -> None:
            self.repl.close()

    return Python
