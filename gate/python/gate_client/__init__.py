"""Judge model-written Python by policy, and run what passes in gate's sandbox.

>>> with Gate() as gate:
...     gate.run("6 * 7").value
42
"""

from ._async import AsyncGate, AsyncREPL
from ._live import Output
from ._results import Change, File, Finding, GateError, HistoryEntry, Result
from ._sync import REPL, Gate
from ._values import Repr

__all__ = [
    "REPL",
    "AsyncGate",
    "AsyncREPL",
    "Change",
    "File",
    "Finding",
    "Gate",
    "GateError",
    "HistoryEntry",
    "Output",
    "Repr",
    "Result",
]
