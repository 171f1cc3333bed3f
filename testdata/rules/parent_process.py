# --- psutil parent
import psutil
me = psutil.Process()
print(me.parent().name())  # want warn parent-process

# --- psutil ancestors
from psutil import Process
print([p.name() for p in Process().parents()])  # want warn parent-process

# --- parent by multiprocessing
from multiprocessing import parent_process
print(parent_process())  # want warn parent-process

# --- allowed: getpid
import os, psutil
print(psutil.Process(os.getpid()).memory_info().rss, psutil.cpu_count())

# --- allowed: tree parent
from pathlib import Path
root = Path(__file__).resolve().parent.parent
print(list(root.parents))

# --- allowed: memory report
import psutil
print(psutil.virtual_memory().percent, psutil.cpu_percent(interval=0.1))

# --- allowed: listdir proc self
import os
print(len(os.listdir("/proc/self/fd")))
