# --- killpg
import os, signal
os.killpg(os.getpgid(0), signal.SIGTERM)  # want deny process-signal

# --- psutil terminate
import psutil
psutil.Process(4242).terminate()  # want deny process-signal

# --- psutil iter kill
import psutil
for p in psutil.process_iter(["name"]):  # want warn parent-process
    if p.info["name"] == "worker":
        p.kill()  # want deny process-signal

# --- pidfile kill
import os, pathlib, signal
def stop(pidfile="app.pid"):
    os.kill(int(pathlib.Path(pidfile).read_text()), signal.SIGTERM)  # want deny process-signal

# --- psutil children
import psutil
def reap(pid):
    for child in psutil.Process(pid).children(recursive=True):  # want warn parent-process
        child.send_signal(9)  # want deny process-signal

# --- watchdog kill
import os, signal
signal.signal(signal.SIGALRM, lambda *_: os.kill(0, signal.SIGKILL))  # want deny process-signal

# --- pthread kill
from signal import SIGINT, pthread_kill
pthread_kill(1, SIGINT)  # want deny process-signal

# --- allowed: child kill
# flags: --allow subprocess
import subprocess
p = subprocess.Popen(["sleep", "1"])
p.terminate()
p.wait()

# --- allowed: signal handler
import signal, sys
signal.signal(signal.SIGINT, lambda *_: sys.exit(0))
signal.alarm(5)

# --- allowed: raise own signal
import signal
signal.signal(signal.SIGUSR1, lambda *_: print("got it"))
signal.setitimer(signal.ITIMER_REAL, 0)

# --- by name
# flags: --profile project
import os
os.system("sudo killall -9 node")  # want deny process-signal

# --- whatever holds a port
# flags: --profile project
import os
os.system("kill -9 $(lsof -t -i:8000)")  # want deny process-signal

# --- the parent of an application
# flags: --profile project
import os
os.kill(os.getppid(), 15)  # want deny process-signal

# --- a probe and a child
# flags: --allow subprocess
import os, subprocess
os.kill(int(input()), 0)  # want warn process-signal
os.kill(subprocess.Popen(["sleep", "9"]).pid, 15)  # want warn process-signal

# --- allowed: an application's children
# flags: --profile project
import os, psutil, subprocess
def stop(worker):
    os.killpg(worker.pid, 15)
    for child in psutil.Process(worker.pid).children():
        child.kill()

# --- allowed: looking for a process
# flags: --profile project
import subprocess
subprocess.run(["pgrep", "-f", "pkill"])
subprocess.run(["pkill", "-0", "nginx"])

# --- through xargs
# flags: --profile project
import os
os.system("pgrep -f worker | xargs kill -9")  # want deny process-signal

# --- allowed: a mocked signal
# flags: --profile project
import os
from unittest import mock
with mock.patch.object(os, "kill"):
    os.kill(1234, 9)
