# --- getattr builtins unknown
import builtins, sys
getattr(builtins, sys.argv[1])(sys.argv[2])  # want deny dynamic-attribute

# --- os dict unknown
import os
def call(name, *args):
    return os.__dict__[name](*args)  # want deny dynamic-attribute
call(input())

# --- os escapes
import os
from plugins import registry
registry.install(os)  # want warn dynamic-attribute

# --- dispatch on shutil
import shutil, sys
action, *rest = sys.argv[1:]
getattr(shutil, action)(*rest)  # want deny dynamic-attribute

# --- attrgetter unknown
import operator, os
operator.attrgetter(input())(os)()  # want deny dynamic-attribute

# --- vars get unknown
import os
handler = vars(os).get(input())  # want deny dynamic-attribute

# --- getmembers os
import inspect, os
for name, member in inspect.getmembers(os, callable):  # want deny dynamic-attribute
    if name == input():
        member()

# --- reduce getattr
import functools, os
target = functools.reduce(getattr, input().split("."), os)  # want deny dynamic-attribute

# --- allowed: logging level
import logging, sys
logging.basicConfig(level=getattr(logging, sys.argv[1].upper()))

# --- allowed: numpy getattr
import numpy as np
def reduce(name, values):
    return getattr(np, name)(values)

# --- allowed: math getattr
import math
print(getattr(math, input())(2.0))

# --- allowed: visitor
class Visitor:
    def visit(self, node):
        return getattr(self, "visit_" + type(node).__name__, self.generic)(node)
    def generic(self, node):
        return vars(node), node.__dict__, node.__class__.__name__

# --- allowed: hasattr os
import os
flags = os.O_RDONLY | getattr(os, "O_BINARY", 0)
print(hasattr(os, "sched_getaffinity"))

# --- allowed: hash by name
import hashlib, sys
print(getattr(hashlib, sys.argv[1])(b"x").hexdigest())

# --- allowed: optimizer by name
import torch
def optimizer(name, parameters):
    return getattr(torch.optim, name)(parameters, lr=0.1)

# --- allowed: os constants loop
import os
for name in ("sep", "linesep", "name"):
    print(name, repr(getattr(os, name)))

# --- allowed: dir of os
import os
print([n for n in dir(os) if n.startswith("O_")], os.__name__)

# --- allowed: monkeypatch
import os
def test_cwd(monkeypatch):
    monkeypatch.setattr(os, "getcwd", lambda: "/x")
    assert os.getcwd() == "/x"

# --- allowed: setattr config
class Config:
    def __init__(self, **values):
        for key, value in values.items():
            setattr(self, key, value)
        self.__dict__.update(values)

# --- allowed: colormap by name
import matplotlib.pyplot as plt, scipy.stats, sys
print(getattr(plt.cm, sys.argv[1]), getattr(scipy.stats, sys.argv[2]))

# --- allowed: frozen check
import sys
base = getattr(sys, "_MEIPASS", ".") if getattr(sys, "frozen", False) else "."

# --- allowed: patch object
import os, sys
from unittest.mock import patch
with patch.object(sys, "argv", ["x"]), patch.dict(os.environ, {"MODE": "test"}):
    print(sys.argv)

# --- allowed: module versions
import json, os, sys
for module in (json, os, sys):
    print(module.__name__, module.__doc__[:20])

# --- allowed: feature tests
import os, sys
if hasattr(os, "fork") and "numpy" in sys.modules:
    print(getattr(sys, "frozen", False), getattr(os, "O_BINARY", 0), sorted(sys.modules), dir(os))

# --- allowed: unknown attribute of os path
import os
def get(name): return getattr(os.path, name)
cfg = {k: os.environ.get(k) for k in ("LANG", "TZ")}
