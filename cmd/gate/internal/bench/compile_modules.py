"""The peer of BenchmarkWarmCheck: prints the mean seconds that compile() takes on a JSON list of modules."""

import json
import sys
import time
import warnings
from pathlib import Path

warnings.simplefilter("ignore")
modules = json.loads(Path(sys.argv[1]).read_bytes())
start = time.perf_counter()
for module in modules:
    compile(module, "module.py", "exec")
print((time.perf_counter() - start) / len(modules))
