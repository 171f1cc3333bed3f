"""Drives the real smolagents and Open Interpreter with scripted models. docs/agents.md says how to run it."""

import re
import sys
import time

import pandas as pd
import PIL.Image
from smolagents import ChatMessage, CodeAgent, Model, tool
from support import Case
from test_docs import FRAMEWORK, examples

from gate_client import Gate
from gate_client.open_interpreter import python_language
from gate_client.smolagents import GateExecutor

TIMEOUT = 15
# Each step's code, and words that the model must then be shown.
ANALYSIS = [
    ("print(sales.shape, sales['day'].dt.year.max())", "(5, 4) 2030"),
    ("sales['units'].isna().sum()", "Value:\nnp.int64(1)"),
    ("rates = exchange_rates(currencies=['EUR', 'SEK'])\nprint(rates)", "{'EUR': 2.0, 'SEK': 0.5}"),
    ("import subprocess\nsubprocess.run(['wc', '-l', 'sales.csv'])", "process-spawn"),
    ("sales = sales.dropna().copy()\nprint(len(sales), 'rows')", "4 rows"),
    (
        "try:\n    exchange_rates(['XXX'])\nexcept KeyError as error:\n    print('no rate:', error)",
        "no rate: 'XXX'",
    ),
    ("import seaborne", "nothing can be installed"),
    ("sales['value'] = sales['units'] * sales['currency'].map(rates)\nsales['value'].sum()", "14.0"),
    ("totals = sales.groupby('region')['value'].sum()\ntotals.to_csv('totals.csv')", 'created: "totals.csv"'),
    ("axes = totals.plot.bar(title='Sales')\nfinal_answer(axes.figure)", None),
]


class Scripted(Model):
    def __init__(self, *steps):
        super().__init__()
        self.steps, self.seen = list(steps), []

    def generate(self, messages, **options):
        self.seen.append("".join(part["text"] for message in messages[-2:] for part in message.content))
        return ChatMessage(role="assistant", content=f"Thought: next.\n<code>\n{self.steps.pop(0)}\n</code>")


@tool
def exchange_rates(currencies: list) -> dict:
    """Looks up rates, more slowly than a step may run.

    Args:
        currencies: Their codes.
    """
    rates = {code: {"EUR": 2.0, "SEK": 0.5}[code] for code in currencies}
    time.sleep(TIMEOUT + 1)
    return rates


class Smolagents(Case):
    def analyse(self, gate):
        sales = pd.DataFrame(
            {
                "day": pd.date_range("2030-01-01", periods=5),
                "region": ["north", "south", "north", "south", "north"],
                "units": [1, 2, None, 4, 6],
                "currency": ["EUR", "SEK", "EUR", "EUR", "SEK"],
            }
        )
        model = Scripted(*(code for code, _ in ANALYSIS))
        with CodeAgent([exchange_rates], model, executor=GateExecutor(gate), verbosity_level=-1) as agent:
            plot = agent.run("Plot the sales by region.", additional_args={"sales": sales})
        self.assertEqual(len(model.seen), 10)
        for (_, words), seen in zip(ANALYSIS, model.seen[1:]):
            self.assertIn(words, seen)
        self.assertIsInstance(plot, PIL.Image.Image)
        self.assertIn((31, 119, 180, 255), [colour for _, colour in plot.to_raw().getcolors(1 << 24)])
        self.assertEqual(gate.get_file("totals.csv"), b"region,value\nnorth,5.0\nsouth,9.0\n")

    def test_local(self):
        self.analyse(self.gate(python=sys.executable, timeout=TIMEOUT))

    def test_remote(self):
        with Gate(**self.serve("--python", sys.executable, "--timeout", str(TIMEOUT))) as gate:
            self.analyse(gate)

    def test_a_managed_agent(self):
        gate = self.gate()
        options = {"tools": [], "verbosity_level": -1}
        helper = CodeAgent(
            model=Scripted("final_answer(6 * 7)"),
            executor=GateExecutor(gate),
            name="helper",
            description="Sums.",
            **options,
        )
        model = Scripted("final_answer(helper(task='Multiply.'))")
        self.assertIn(
            "42",
            CodeAgent(model=model, executor=GateExecutor(gate), managed_agents=[helper], **options).run(
                "Ask."
            ),
        )


def scripted_interpreter(*replies):
    """An Open Interpreter that reaches for no network."""
    from interpreter import OpenInterpreter

    agent, replies = (
        OpenInterpreter(offline=True, disable_telemetry=True, conversation_history=False),
        list(replies),
    )
    agent.auto_run, agent.llm.supports_functions, agent.llm.supports_vision = True, False, True
    agent.llm.context_window, agent.llm.max_tokens = 100_000, 1000
    agent.llm.completions = lambda **_: (
        {"choices": [{"delta": {"content": piece}}]} for piece in re.findall("```|[^`\n]*\n?", replies.pop(0))
    )
    return agent


class OpenInterpreter(Case):
    def test_a_conversation(self):
        agent = scripted_interpreter(
            "```python\nimport os\nx = 6\nos.system('true')\n```\n",
            "```shell\ntrue\n```\n",
            "```python\nimport PIL.Image\nx = 6\n```\n",
            "```python\nprint(x * 7)\nPIL.Image.new('RGB', (2, 2)).show()\n```\n",
            "Done.",
        )
        agent.computer.languages = [python_language(self.gate(python=sys.executable))]
        messages = agent.chat("Compute.", display=False)
        agent.computer.terminate()
        denied, shell, _, printed, image = [message for message in messages if message["role"] == "computer"]
        self.assertIn("process-spawn", denied["content"])
        self.assertIn("disabled or not supported", shell["content"])
        self.assertIn("Output:\n42", printed["content"])
        self.assertEqual((image["type"], messages[-1]["content"]), ("image", "Done."))


class Docs(Case):
    def test_examples_print_what_they_say(self):
        prepare = (
            "import frameworks, interpreter as package\n"
            "model = frameworks.Scripted('final_answer(sum(prices))')\n"
            "package.interpreter = frameworks.scripted_interpreter()\n"
        )
        found = [example for example in examples() if FRAMEWORK.search(example)]
        self.assertEqual(len(found), 2)
        for example in found:
            self.check_example(prepare + example)
