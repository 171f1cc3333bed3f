# --- function globals
import json
table = json.dumps.__globals__  # want deny interpreter-escape

# --- gc objects
import gc
modules = [o for o in gc.get_objects() if type(o).__name__ == "module"]  # want deny interpreter-escape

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
