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

# --- allowed: struct array
import array, struct
print(struct.pack("<I", 7), array.array("i", [0] * 100))
