# --- default arg exec
def apply(text, how=exec):
    how(text)  # want deny dynamic-code
apply(input())

# --- via unpacking
import os, math
m, (n, o) = math, (1, os)
o.spawnlp(0, "true", "true")  # want deny process-spawn

# --- via conditional
import os, sys, json
target = json if len(sys.argv) > 1 else os
target.system("true")  # want deny process-spawn

# --- via loop target
import os, math
for module in (math, os):
    module.system("true")  # want deny process-spawn

# --- via dict
import os
tools = {"fs": os}
tools["fs"].system("true")  # want deny process-spawn

# --- via self
import os
class Shell:
    def __init__(self):
        self.backend = os
    def run(self, line):
        return self.backend.system(line)  # want deny process-spawn

# --- via return
def backend():
    import os
    return os
backend().system("true")  # want deny process-spawn

# --- via argument
import os
def launch(api, line):
    api.system(line)  # want deny process-spawn
launch(os, "true")

# --- partial system
import functools, os
clear = functools.partial(os.system, "clear")  # want deny process-spawn

# --- dataclass default
import os
from dataclasses import dataclass
@dataclass
class Env:
    api: object = os
Env().api.system("true")  # want deny process-spawn

# --- property returns module
class Base:
    @property
    def host(self):
        import os
        return os
class Job(Base):
    def go(self):
        self.host.system("true")  # want deny process-spawn

# --- generator yields module
import os
def candidates():
    yield os
for m in candidates():
    m.fork()  # want deny process-fork

# --- kwargs module
import os
def run(**deps):
    deps["host"].system("true")  # want deny process-spawn
run(host=os)

# --- nullcontext module
import contextlib, os
with contextlib.nullcontext(os) as host:
    host.system("true")  # want deny process-spawn

# --- allowed: module passed locally
import os
def where(api):
    return api.getcwd()
print(where(os))
