# --- import loop unknown
import sys
for name in sys.argv[1:]:
    module = __import__(name)  # want deny dynamic-import

# --- sys modules unknown
import sys
module = sys.modules[input()]  # want deny dynamic-import

# --- spec from file
import importlib.util, sys
spec = importlib.util.spec_from_file_location("plugin", sys.argv[1])  # want deny dynamic-import
module = importlib.util.module_from_spec(spec)
spec.loader.exec_module(module)

# --- plugin loader class
import importlib, json
class Registry:
    def __init__(self, path):
        with open(path) as f:
            self.specs = json.load(f)
    def build(self, key):
        module, _, attr = self.specs[key].rpartition(".")
        return getattr(importlib.import_module(module), attr)()  # want deny dynamic-import

# --- pydoc locate
from pydoc import locate
factory = locate(input("class: "))  # want deny dynamic-import

# --- import discovered
import importlib, pkgutil
found = {m.name: importlib.import_module(m.name) for m in pkgutil.iter_modules(["plugins"])}  # want deny dynamic-import

# --- import mapped
modules = list(map(__import__, open("requirements.txt").read().split()))  # want deny dynamic-import

# --- import prefixed
from importlib import import_module
def command(name):
    return import_module("commands." + name).main  # want deny dynamic-import

# --- sys modules get
from sys import modules
print(modules.get(input()))  # want deny dynamic-import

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

# --- allowed: own module lookup
import sys
def hello():
    print("hi")
this = sys.modules[__name__]
this.hello()

# --- allowed: optional table
from importlib import import_module
BACKENDS = {"json": "json", "toml": "tomllib"}
def backend(kind):
    return import_module(BACKENDS[kind])

# --- allowed: resources
from importlib import resources
print(resources.files("sklearn.datasets.data").joinpath("iris.csv").read_text()[:40])

# --- allowed: own load module
class Course:
    def load_module(self, n):
        return n
Course().load_module(1)

# --- allowed: reload
import importlib, json
importlib.invalidate_caches()
importlib.reload(json)

# --- allowed: loaded modules
import sys
print(len(sys.modules), [m for m in sys.modules.keys() if m.startswith("numpy")])

# --- allowed: lazy helper
import importlib
def _need(name):
    return importlib.import_module(name)
np = _need("numpy")
