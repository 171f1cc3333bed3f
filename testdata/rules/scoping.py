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

# --- except name unbinds
try:
    1 / 0
except ZeroDivisionError as eval:
    pass
eval(input())  # want deny dynamic-code

# --- annotation binds nothing
exec: object
exec(input())  # want deny dynamic-code

# --- empty loop shadow
import sys
for eval in sys.argv[5:]:
    pass
eval(input())  # want deny dynamic-code

# --- used before defined
answer = eval(input())  # want deny dynamic-code
def eval(text):
    return text

# --- default runs at definition
import os
def report(host=os.popen("hostname").read()):  # want deny process-spawn
    return host

# --- bound on earlier pass
import os
m = None
for i in range(2):
    if m: m.system("x")  # want deny process-spawn
    m = os

# --- called before shadow
def f():
    eval(input())  # want deny dynamic-code
f()
def eval(x): pass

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

# --- allowed: eval split
def split(rows):
    train, eval = rows[:8], rows[8:]
    return len(train), len(eval)
print(split(list(range(10))))

# --- allowed: keyword named eval
def fit(data, *, eval=False, compile=True):
    return data if eval and compile else None
fit([], eval=True)

# --- allowed: match binds exec
def handle(message):
    match message:
        case {"exec": exec}:
            return exec()

# --- allowed: both branches shadow
import sys
if len(sys.argv) > 1:
    compile = str.upper
else:
    compile = str.lower
print(compile(input()))

# --- allowed: global defined later
def main():
    print(eval([1, 2]))
def eval(tree):
    return sum(tree)
main()

# --- allowed: os column
import pandas as pd
survey = pd.read_csv("s.csv")
for os, rows in survey.groupby("os"):
    print(os, rows.system.mean(), rows.fork.sum())

# --- allowed: os parameter
import os
def describe(os):
    return os.system
print(os.getcwd())
