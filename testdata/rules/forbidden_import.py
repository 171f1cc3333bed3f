# --- strict import
# flags: --profile strict
import tkinter  # want deny forbidden-import

# --- strict dotted
# flags: --profile strict
def draw():
    from tkinter.ttk import Button  # want deny forbidden-import

# --- strict dynamic known
# flags: --profile strict
import math
web = __import__("web" + "browser")  # want deny forbidden-import
