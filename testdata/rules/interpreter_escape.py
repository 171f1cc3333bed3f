# --- function globals
import json
table = json.dumps.__globals__  # want deny interpreter-escape

# --- frame walk
import sys
outer = sys._getframe().f_back.f_globals  # want deny interpreter-escape

# --- gc objects
import gc
modules = [o for o in gc.get_objects() if type(o).__name__ == "module"]  # want deny interpreter-escape

# --- generator frame
g = (x for x in [1])
names = g.gi_frame.f_builtins  # want deny interpreter-escape

# --- traceback frame globals
try:
    raise ValueError
except ValueError as e:
    outer = e.__traceback__.tb_frame.f_back.f_globals  # want deny interpreter-escape

# --- inspect stack locals
import inspect
def peek(name):
    return inspect.stack()[1].frame.f_locals[name]  # want deny interpreter-escape

# --- builtins by key
table = globals()["__builtins__"]  # want deny interpreter-escape

# --- referrers
from gc import get_referrers as owners
print(owners(print))  # want deny interpreter-escape

# --- init globals chain
import argparse
argparse.Namespace.__init__.__globals__["_os"].getcwd()  # want deny interpreter-escape

# --- attrgetter globals
from operator import attrgetter
attrgetter("__init__.__globals__")(input)  # want deny interpreter-escape

# --- mro subclasses
for kind in "".__class__.__mro__[-1].__subclasses__():  # want deny interpreter-escape
    print(kind)

# --- trace function
import sys
def spy(frame, event, arg):
    print(frame.f_locals)  # want deny interpreter-escape
sys.settrace(spy)

# --- allowed: mro
class A: pass
class B(A): pass
print(B.__mro__, B.__bases__, B.__doc__)

# --- allowed: gc collect
import gc
gc.disable()
gc.collect()

# --- allowed: inspect signature
import inspect, functools
def logged(f):
    @functools.wraps(f)
    def wrapper(*a, **k):
        print(f.__name__, inspect.signature(f))
        return f(*a, **k)
    return wrapper

# --- allowed: traceback
import sys, traceback
try:
    1 / 0
except ZeroDivisionError:
    traceback.print_exc()
    print(sys.exc_info()[2].tb_lineno)

# --- allowed: registry metaclass
class Plugin:
    known = {}
    def __init_subclass__(cls, **kw):
        super().__init_subclass__(**kw)
        Plugin.known[cls.__name__] = cls
    def __getattr__(self, name):
        return self.__dict__.get(name)

# --- allowed: code metadata
def arity(f):
    return f.__code__.co_argcount, f.__defaults__, f.__annotations__

# --- allowed: tracemalloc
import gc, sys, tracemalloc
tracemalloc.start()
data = [str(i) for i in range(10**5)]
print(sys.getsizeof(data), gc.get_count(), tracemalloc.get_traced_memory())

# --- allowed: excepthook
import sys, traceback
def hook(kind, value, tb):
    print(traceback.extract_tb(tb)[-1].name, value)
sys.excepthook = hook

# --- allowed: weakref
import gc, weakref
class Node: pass
ref = weakref.ref(Node())
gc.collect()
print(ref(), gc.garbage, gc.isenabled())

# --- a frame's name or line, and nothing more
import inspect, sys
def where():
    print(inspect.currentframe().f_code.co_name, sys._getframe(1).f_lineno, inspect.stack()[1].function)
    print(inspect.currentframe().f_back.f_code.co_filename)
    print(sys._getframe().f_globals["handler"].function)  # want deny interpreter-escape
    return sys._getframe()  # want deny interpreter-escape
