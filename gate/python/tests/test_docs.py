"""Runs the Python examples of the manual. A comment after a print gives what it prints."""

import os
import re

from support import ROOT, Case

# frameworks.py runs these.
FRAMEWORK = re.compile(r"^from (smolagents|interpreter) import", re.MULTILINE)


def examples():
    names = ("README.md", "docs/agents.md", "docs/tools.md", "docs/values.md")
    pages = "".join((ROOT / name).read_text() for name in names)
    return re.findall(r"^```python\n(.*?)^```", pages, re.MULTILINE | re.DOTALL)


class Docs(Case):
    def test_examples_print_what_they_say(self):
        found = [example for example in examples() if not FRAMEWORK.search(example)]
        self.assertGreaterEqual(len(found), 7)
        server = self.serve()
        for example in found:
            self.check_example(
                example, env={**os.environ, "GATE_URL": server["url"], "GATE_TOKEN": server["token"]}
            )
