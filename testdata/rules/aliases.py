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

# --- swapped names
import json, os
a, b = json, os
a, b = b, a
a.system("true")  # want deny process-spawn

# --- starred rest
import math, os
first, *rest = math, os
rest[0].system("true")  # want deny process-spawn

# --- or default
import os
def run(line, backend=None):
    (backend or os).system(line)  # want deny process-spawn

# --- lambda factory
load = lambda name: __import__(name)
load("os").system("true")  # want deny process-spawn

# --- enter returns module
import os
class Host:
    def __enter__(self):
        return os
    def __exit__(self, *exc):
        return False
with Host() as host:
    host.system("true")  # want deny process-spawn

# --- enumerate zip
import math, os
for i, (label, module) in enumerate(zip("ab", [math, os])):
    module.fork()  # want deny process-fork

# --- setdefault cache
import os
cache = {}
cache.setdefault("host", os).system("true")  # want deny process-spawn

# --- awaited module
import asyncio, os
async def get():
    return os
async def main():
    (await get()).system("true")  # want deny process-spawn
asyncio.run(main())

# --- constructor argument
import os
class H:
    def __init__(s, m): s.m = m
    def go(s): s.m.system("x")  # want deny process-spawn
H(os).go()

# --- stored by key
import os
d = {}
d["k"] = os
d["k"].system("x")  # want deny process-spawn

# --- comprehension over zip
import os
[f for n, f in zip("a", [os])][0].system("x")  # want deny process-spawn

# --- next of generator
import os
def gen():
    yield os
next(gen()).system("x")  # want deny process-spawn

# --- nested starred
import os
a, (b, *c) = 1, (2, os)
c[0].system("x")  # want deny process-spawn

# --- allowed: module passed locally
import os
def where(api):
    return api.getcwd()
print(where(os))
