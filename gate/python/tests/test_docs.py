"""Runs the Python examples of docs/agents.md. A comment after a print gives what it prints."""

import os
import re

from support import ROOT, Case


class Docs(Case):
    def test_examples_print_what_they_say(self):
        page = (ROOT / "docs/agents.md").read_text()
        examples = re.findall(r"^```python\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
        self.assertGreaterEqual(len(examples), 4)
        server = self.serve()
        environment = {**os.environ, "GATE_URL": server["url"], "GATE_TOKEN": server["token"]}
        for example in examples:
            with self.subTest(example):
                program = self.python(example, cwd=self.folder(), env=environment)
                promised = re.findall(r"print\(.*\)  # (.*)", example)
                self.assertTrue(promised)
                self.assertEqual((program.stdout.read().splitlines(), program.wait()), (promised, 0))
