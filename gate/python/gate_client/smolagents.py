"""Runs a smolagents CodeAgent's code on gate: CodeAgent(..., executor=GateExecutor(gate))."""

from __future__ import annotations

from typing import Any, Callable, Mapping

from smolagents.agent_types import AgentType
from smolagents.local_python_executor import CodeOutput, InterpreterError, PythonExecutor

from ._results import REPL_GONE, STATE_LOST, GateError, Result
from ._sync import REPL, Gate

# "except Exception" lets SystemExit pass, and a step that it ends keeps its state.
FINAL_ANSWER = """
def final_answer(*args, **kwargs):
    _final_answer(*args, **kwargs)
    raise SystemExit
"""


class GateExecutor(PythonExecutor):  # type: ignore[misc]
    """One REPL of a Gate. The agent's tools and managed agents run in this process."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._repl: REPL | None = None
        self._tools: dict[str, Callable[..., Any]] = {}
        self._variables: dict[str, Any] = {}
        # smolagents reads a failed step's output from here.
        self.state: dict[str, str] = {}

    def send_tools(self, tools: Mapping[str, Callable[..., Any]]) -> None:
        self._tools = {name: _unwrapping(tool) for name, tool in tools.items()}

    def send_variables(self, variables: Mapping[str, Any]) -> None:
        raw = {name: _raw(value) for name, value in variables.items()}
        self._run("", raw, {})
        self._variables.update(raw)

    def __call__(self, code_action: str) -> Any:
        answers: list[object] = []
        tools = dict(self._tools)
        conclude = tools.pop("final_answer", _unwrapping(lambda answer: answer))
        tools["_final_answer"] = lambda *args, **kwargs: answers.append(conclude(*args, **kwargs))
        result = self._run(code_action, {}, tools)
        output = answers[-1] if answers else result.value
        return CodeOutput(output=output, logs=result.observation + "\n", is_final_answer=bool(answers))

    def cleanup(self) -> None:
        if self._repl is not None:
            self._repl.close()
        self._repl = None

    def _run(self, code: str, inputs: Mapping[str, Any], tools: Mapping[str, Callable[..., Any]]) -> Result:
        self.state.clear()
        if self._repl is None:
            self._repl = self._gate.repl()
            self._run(FINAL_ANSWER, self._variables, {})
        try:
            result = self._repl.run(code, inputs=inputs, tools=tools)
        except GateError as error:
            if error.code not in REPL_GONE:
                raise
            self.cleanup()
            if not code:  # a new task needs nothing of the old interpreter
                return self._run(code, inputs, tools)
            raise InterpreterError(STATE_LOST) from error
        if result.state_lost:
            self.cleanup()
        if not result.ok:
            self.state["_print_outputs"] = result.observation.replace(result.feedback, "", 1).strip()
            raise InterpreterError(result.feedback)
        return result


def _raw(value: Any) -> Any:
    return value.to_raw() if isinstance(value, AgentType) else value


def _unwrapping(tool: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *args, **kwargs: _raw(tool(*args, **kwargs))
