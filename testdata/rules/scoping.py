# --- del restores eval
eval = len
del eval
eval(input())  # want deny dynamic-code

# --- class scope not inherited
class Tool:
    eval = staticmethod(len)
    def go(self, text):
        return eval(text)  # want deny dynamic-code

# --- via global
api = None
def setup():
    global api
    import os
    api = os
setup()
api.system("true")  # want deny process-spawn

# --- via walrus
if (m := __import__("os")):
    m.posix_spawn("/bin/true", ["true"], {})  # want deny process-spawn

# --- globals lookup
import os
globals()["os"].system("true")  # want deny process-spawn

# --- match capture
import os
match [os, "true"]:
    case [api, line]:
        api.system(line)  # want deny process-spawn

# --- nonlocal swap
def outer():
    lib = None
    def load():
        nonlocal lib
        lib = __import__("os")
    load()
    return lib.execl("/bin/true", "true")  # want deny process-spawn

# --- try import fallback
try:
    import nt as host
except ImportError:
    import posix as host
host.system("true")  # want deny process-spawn

# --- allowed: own eval
def eval(node, env):
    if isinstance(node, str):
        return env[node]
    return sum(eval(child, env) for child in node)
print(eval(["a"], {"a": 1}))

# --- allowed: imported compile
from re import compile
DIGITS = compile(r"\d+")

# --- allowed: class method exec
class Machine:
    def exec(self, op):
        return op
    def run(self, ops):
        return [self.exec(op) for op in ops]

# --- allowed: comprehension shadow
scores = [eval * 2 for eval in (1, 2, 3)]

# --- allowed: closure shadow
def make(exec):
    def inner(x):
        return exec(x)
    return inner
make(abs)(-1)

# --- allowed: variable named code
code = "AB-12"
socket = {"type": "E27"}
requests = {"a": 1}
print(code.lower(), socket.get("type"), requests.get("a"))

# --- allowed: rebound module name
class Laptop:
    def system(self):
        return "linux"
os = Laptop()
print(os.system())

# --- allowed: lisp
import operator as op
class Env(dict):
    pass
GLOBAL = Env({"+": op.add, "car": lambda x: x[0]})
def eval(x, env=GLOBAL):
    if isinstance(x, str):
        return env[x]
    if not isinstance(x, list):
        return x
    f, *args = map(eval, x)
    return f(*args)
print(eval(["+", 1, 2]))
