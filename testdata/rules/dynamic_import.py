# --- import loop unknown
import sys
for name in sys.argv[1:]:
    module = __import__(name)  # want deny dynamic-import

# --- sys modules unknown
import sys
module = sys.modules[input()]  # want deny dynamic-import

# --- allowed: known import
import importlib
np = importlib.import_module("numpy")
print(np.arange(3))

# --- allowed: known import loop
for name in ["numpy", "pandas", "scipy"]:
    try:
        print(name, __import__(name).__version__)
    except ImportError:
        print(name, "missing")

# --- allowed: find spec
import importlib.util, importlib.metadata
if importlib.util.find_spec("numpy"):
    print(importlib.metadata.version("numpy"))

# --- allowed: sys modules test
import sys
def forget(name):
    if name in sys.modules:
        del sys.modules[name]
print(sorted(sys.modules)[:3])

# --- allowed: sys modules set
import sys, types
def stub(name):
    sys.modules[name] = types.ModuleType(name)
    sys.modules.pop(name, None)
