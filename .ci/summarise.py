"""Summarises `go test -json`: prints the failures, and says what was skipped and why.

It fails if a test did, or with GATE_TEST_STRICT set if one was skipped.
"""

from __future__ import annotations

import collections
import json
import os
import re
import sys


def reason_in(output: list[str]) -> str:
    """Pick the last message that was logged, other than a script's transcript."""
    messages = re.findall(r"(?m)^ +(?!testscript)\w+\.go:\d+: (.*)", "".join(output))
    return messages[-1] if messages else "no reason was given"


def main() -> None:
    outputs: dict[tuple[str, str], list[str]] = collections.defaultdict(list)
    counts: collections.Counter[str] = collections.Counter()
    for line in sys.stdin:
        event = json.loads(line)
        action, package, test = event["Action"], event.get("Package", ""), event.get("Test", "")
        if action == "build-output":
            print(event["Output"], end="")
        elif action == "output" and not event["Output"].startswith("=== "):
            outputs[package, test].append(event["Output"])
        elif action in ("pass", "fail", "skip"):
            output = outputs.pop((package, test), [])
            if not test and action == "fail":  # a panic or a timeout leaves tests without an end
                unfinished = [key for key in outputs if key[0] == package]
                output = [text for key in unfinished for text in outputs.pop(key)] + output
            if test or action == "fail":
                counts[action] += 1
            if action == "fail":
                print(*output, sep="", end="", flush=True)
            elif test and action == "skip":
                print(f"skipped {test}: {reason_in(output)}", flush=True)
            elif not test and action == "pass":
                print(output[-1], end="", flush=True)
    print(f"{counts['pass']} passed, {counts['fail']} failed, {counts['skip']} skipped")
    if counts["fail"] or not counts["pass"] or counts["skip"] and os.environ.get("GATE_TEST_STRICT"):
        sys.exit(1)


main()
