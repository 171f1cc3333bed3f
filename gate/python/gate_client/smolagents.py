"""Runs a smolagents CodeAgent's code on gate: CodeAgent(..., executor=GateExecutor(gate))."""

from __future__ import annotations

from typing import Any, Callable, Mapping

from smolagents.agent_types import AgentType
from smolagents.local_python_executor import CodeOutput, InterpreterError, PythonExecutor

from ._results import GateError
from ._sync import Gate

# "except Exception" lets SystemExit pass, and a step that it ends keeps its state.
FINAL_ANSWER = """
def final_answer(*args, **kwargs):
    _final_answer(*args, **kwargs)
    raise SystemExit
"""


class GateExecutor(PythonExecutor):  # type: ignore[misc]
    """One REPL of a Gate. The agent's tools and managed agents run in this process."""

    def __init__(self, gate: Gate) -> None:
        self.repl = gate.repl()
        # smolagents reads a failed step's output from here.
        self.state: dict[str, str] = {}
        self._tools: dict[str, Callable[..., Any]] = {}
        self._variables: dict[str, Any] = {}
        self._prepared = False

    def send_tools(self, tools: Mapping[str, Callable[..., Any]]) -> None:
        self._tools = {name: _unwrapping(tool) for name, tool in tools.items()}

    def send_variables(self, variables: Mapping[str, Any]) -> None:
        raw = {name: _raw(value) for name, value in variables.items()}
        self.repl.bind(raw)
        self._variables.update(raw)

    def __call__(self, code_action: str) -> Any:
        self.state.clear()
        if not self._prepared:
            self._prepare()
        answers: list[object] = []
        tools = dict(self._tools)
        conclude = tools.pop("final_answer", lambda answer: answer)
        tools["_final_answer"] = lambda *args, **kwargs: answers.append(conclude(*args, **kwargs))
        result = self.repl.run(code_action, tools=tools)
        if result.state_lost:
            self._prepared = False
            self.repl.bind(self._variables)
        if not result.ok:
            self.state["_print_outputs"] = result.observation.replace(result.feedback, "", 1).strip()
            raise InterpreterError(result.feedback)
        output = answers[-1] if answers else result.value
        return CodeOutput(output=output, logs=result.observation + "\n", is_final_answer=bool(answers))

    def cleanup(self) -> None:
        self.repl.close()

    def _prepare(self) -> None:
        result = self.repl.run(FINAL_ANSWER)
        if not result.ok:
            raise GateError(f"cannot define final_answer: {result.feedback}")
        self._prepared = True


def _raw(value: Any) -> Any:
    return value.to_raw() if isinstance(value, AgentType) else value


def _unwrapping(tool: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *args, **kwargs: _raw(tool(*args, **kwargs))
