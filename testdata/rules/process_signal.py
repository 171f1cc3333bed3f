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
