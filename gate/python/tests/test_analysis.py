"""An agent's analysis of ten steps: it is denied once, repairs itself, times out once and plots."""

import json
import os
import unittest

from support import ROOT, Case

from gate_client import Gate

PYTHON = os.environ.get("GATE_TEST_DATA_PYTHON")
FIXTURES = ROOT / "testdata/agent"


@unittest.skipUnless(PYTHON, "GATE_TEST_DATA_PYTHON names no interpreter with pandas and matplotlib")
class Analysis(Case):
    def analyse(self, gate):
        gate.put_file("sales.csv", (FIXTURES / "sales.csv").read_bytes())
        steps = json.loads((FIXTURES / "steps.json").read_text())
        self.assertEqual(len(steps), 10)
        with gate.repl() as repl:
            for step in steps:
                result = repl.run(step["code"], timeout=2 if step["status"] == "timeout" else None)
                self.assertEqual(
                    (result.status, result.ok), (step["status"], step["status"] == "exited"), result
                )
                self.assertEqual((result.value, result.stdout), (step.get("value"), step.get("stdout", "")))
                for words in step.get("feedback", []):
                    self.assertIn(words, result.feedback.lower())
                figures = [file.data[:4] for file in result.files if file.figure]
                self.assertEqual(figures, [b"\x89PNG"] * step.get("figures", 0))
                self.assertEqual("".join(f.path for f in result.files if not f.figure), step.get("file", ""))

    def test_local(self):
        self.analyse(self.gate(python=PYTHON, timeout=200))

    def test_remote(self):
        with Gate(**self.serve("--python", PYTHON, "--timeout", "200")) as gate:
            self.analyse(gate)
