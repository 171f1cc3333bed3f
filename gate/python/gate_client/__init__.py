"""Judge model-written Python by policy, and run what passes in gate's sandbox.

>>> with Gate() as gate:
...     gate.run("6 * 7").value
42
"""

from ._async import AsyncGate, AsyncREPL
from ._results import File, Finding, GateError, Result
from ._sync import REPL, Gate

__all__ = ["REPL", "AsyncGate", "AsyncREPL", "File", "Finding", "Gate", "GateError", "Result"]
