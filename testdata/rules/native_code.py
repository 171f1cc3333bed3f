# --- cffi alone
from cffi import FFI  # want deny native-code

# --- ctypes in function
def beep():
    import ctypes.util as u  # want deny native-code
    return u.find_library("c")

# --- allowed: struct array
import array, struct
print(struct.pack("<I", 7), array.array("i", [0] * 100))
