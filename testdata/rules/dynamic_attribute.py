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
