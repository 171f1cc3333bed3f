# --- timeit known text
import timeit
print(timeit.timeit("sum(range(100))", number=1000))  # want warn dynamic-code

# --- timeit setup spawns
import timeit
timeit.timeit("os.system('true')", setup="import os", number=1)  # want warn dynamic-code, deny process-spawn

# --- exec shares names
import os as platform_api
exec("platform_api.system('true')")  # want warn dynamic-code, deny process-spawn

# --- exec defines name
exec("import os as q")  # want warn dynamic-code
q.system("true")  # want deny process-spawn

# --- exec hex
exec(bytes.fromhex("696d706f727420637479706573").decode())  # want warn dynamic-code, deny native-code

# --- exec chr join
exec("".join(chr(c) for c in [105, 109, 112, 111, 114, 116, 32, 112, 116, 121]))  # want warn dynamic-code, deny process-spawn

# --- exec compile known
source = "import os\nos.fork()"
exec(compile(source, "<gen>", "exec"))  # want warn dynamic-code, deny process-fork

# --- exec dedent
import textwrap
snippet = textwrap.dedent("""
    import urllib.request
    urllib.request.urlopen("https://example.org")
""")
exec(snippet)  # want warn dynamic-code, deny network

# --- exec inside exec
exec("exec('import os; os.kill(1, 9)')")  # want warn dynamic-code, deny process-signal

# --- exec fills namespace
import os
ns = {}
exec("import os as q", ns)  # want warn dynamic-code
ns["q"].system("x")  # want deny process-spawn

# --- eval shifted text
import os
code = "".join(chr(ord(c) - 1) for c in "pt/tztufn)(y(*")
eval(code)  # want warn dynamic-code, deny process-spawn

# --- text from a getter that a later function changes
CODE = "x = 1"
def current():
    return CODE
def run():
    exec(current())  # want deny dynamic-code
def change():
    global CODE
    CODE = input()

# --- module stored after its reader, through two helpers
import os
class Tools:
    def run(self, command):
        self.runner().system(command)  # want deny process-spawn
    def runner(self):
        return self.pick()
    def pick(self):
        return self.backend
    def configure(self):
        self.backend = os

# --- default that becomes guarded on a later pass
import os
backend = None
def outer():
    def inner(module=backend):
        module.system("ls")  # want deny process-spawn
    return inner
def fill():
    global backend
    backend = os

# --- class variable that becomes guarded on a later pass
import os
backend = None
def outer():
    class Box:
        module = backend
        def run(self):
            self.module.system("ls")  # want deny process-spawn
    return Box
def fill():
    global backend
    backend = os

# --- an import that only a function uses is used on every pass
from os import system
NAME = "json"
def stream():
    system("ls")  # want deny process-spawn
def load():
    return __import__(NAME)  # want deny dynamic-import
def choose():
    global NAME
    NAME = input()
