# --- psutil parent
import psutil
me = psutil.Process()
print(me.parent().name())  # want warn parent-process

# --- allowed: getpid
import os, psutil
print(psutil.Process(os.getpid()).memory_info().rss, psutil.cpu_count())

# --- allowed: tree parent
from pathlib import Path
root = Path(__file__).resolve().parent.parent
print(list(root.parents))
