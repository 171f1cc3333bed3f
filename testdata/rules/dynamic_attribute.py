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
