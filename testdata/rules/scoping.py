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
