# --- cffi alone
from cffi import FFI  # want deny native-code

# --- ctypes in function
def beep():
    import ctypes.util as u  # want deny native-code
    return u.find_library("c")

# --- numpy ctypeslib
import numpy as np
lib = np.ctypeslib.load_library("libfast", ".")  # want deny native-code

# --- private ctypes
import _ctypes  # want deny native-code

# --- pythonapi
from ctypes import pythonapi as api, py_object  # want deny native-code
api.Py_IncRef(py_object(1))

# --- allowed: struct array
import array, struct
print(struct.pack("<I", 7), array.array("i", [0] * 100))

# --- allowed: mmap read
import mmap
with open("a.bin", "rb") as f, mmap.mmap(f.fileno(), 0, access=mmap.ACCESS_READ) as m:
    print(m.find(b"x"))

# --- allowed: numba
from numba import njit
@njit
def total(a):
    return a.sum()
