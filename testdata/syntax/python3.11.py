"""Syntax of Python 3.11."""
try: pass
except* A: pass
except *(B, C) as e: pass
else: pass

a[*b], a[*b, c], a[*b or c]
def f(*args: *Ts): pass
