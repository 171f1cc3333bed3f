"""Compiles the driver's files, named as arguments, and prints each as a .pyc after its length."""

import importlib.util
import marshal
import os
import sys

UNCHECKED_HEADER = importlib.util.MAGIC_NUMBER + bytes(12)

for name in sys.argv[1:]:
    with open(os.path.join(os.path.dirname(__file__), name), "rb") as source:
        pyc = UNCHECKED_HEADER + marshal.dumps(compile(source.read(), f"<{name}>", "exec"))
    sys.stdout.buffer.write(len(pyc).to_bytes(4, "little") + pyc)
