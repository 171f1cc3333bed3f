"""Describes the running interpreter. Even Python 2 must get as far as stating its version."""

import json
import os
import sys

answer = {
    "executable": sys.executable,
    "version": ".".join(map(str, sys.version_info[:3])),
    "prefix": sys.prefix,
    "base_prefix": getattr(sys, "base_prefix", sys.prefix),
    "path": [entry for entry in sys.path if entry],
}
# Not stdout, where a .pth file may have printed.
os.write(3, json.dumps(answer).encode("ascii"))
