# --- strict import
# flags: --profile strict
import tkinter  # want deny forbidden-import
