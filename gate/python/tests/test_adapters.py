"""What the adapters do without their frameworks. frameworks.py drives the real ones."""

import base64
import importlib
import sys
import types
from unittest import mock

from support import DENIED, Case

from gate_client.open_interpreter import python_language


class InterpreterError(ValueError):
    pass


def executor_class():
    stand_in = types.SimpleNamespace(
        AgentType=type("AgentType", (), {}),
        CodeOutput=types.SimpleNamespace,
        InterpreterError=InterpreterError,
        PythonExecutor=object,
    )
    names = ("smolagents", "smolagents.agent_types", "smolagents.local_python_executor")
    with mock.patch.dict(sys.modules, dict.fromkeys(names, stand_in)):
        return importlib.import_module("gate_client.smolagents").GateExecutor


class Smolagents(Case):
    def setUp(self):
        self.execute = executor_class()(self.gate(timeout=120))
        self.execute.send_variables({"pair": (1, 2)})
        self.execute.send_tools({"add": lambda a, b: a + b, "final_answer": lambda answer: [answer]})

    def test_tools_variables_and_state(self):
        step = self.execute("total = add(*pair)\nprint('sum', total)\ntotal")
        self.assertEqual((step.output, step.is_final_answer), (3, False))
        self.assertIn("sum 3", step.logs)

    def test_the_final_answer_ends_the_step(self):
        step = self.execute("try:\n  final_answer(answer=pair)\nexcept Exception:\n  pass\nprint('too far')")
        self.assertEqual((step.output, step.is_final_answer), ([(1, 2)], True))
        self.assertNotIn("too far", step.logs)
        self.assertFalse(self.execute("1").is_final_answer)

    def test_failures_are_errors_with_their_output(self):
        with self.assertRaisesRegex(InterpreterError, "ZeroDivisionError"):
            self.execute("print('so far')\n1 / 0")
        self.assertIn("so far", self.execute.state["_print_outputs"])
        with self.assertRaisesRegex(InterpreterError, "process-spawn"):
            self.execute(DENIED)

    def test_a_new_interpreter_has_the_variables_and_tools(self):
        with self.assertRaisesRegex(InterpreterError, "state was lost"):
            self.execute("import os\nos._exit(3)")
        self.assertEqual(self.execute("final_answer(add(*pair))").output, [3])

    def test_a_repl_that_has_gone_is_replaced(self):
        self.execute("x = 1")
        self.execute._repl.close()  # as a server does with an idle one
        with self.assertRaisesRegex(InterpreterError, "state was lost"):
            self.execute("x")
        self.assertEqual(self.execute("final_answer(pair)").output, [(1, 2)])


class OpenInterpreter(Case):
    def test_messages(self):
        python = python_language(self.gate())()
        list(python.run("class Picture:\n  def _repr_png_(self): return b'PNG'"))
        text, image = python.run("print('hi')\ndisplay(Picture())")
        self.assertIn("Output:\nhi", text["content"])
        self.assertEqual((image["format"], base64.b64decode(image["content"])), ("base64.png", b"PNG"))
        python.repl.close()
        self.assertIn("state was lost", next(python.run("1"))["content"])
        self.assertIn("42", next(python.run("6 * 7"))["content"])
        python.stop()
        python.terminate()
