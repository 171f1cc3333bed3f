# --- daemonise
from os import fork, setsid
if fork() == 0:  # want deny process-fork
    setsid()

# --- forkpty
import os
pid, fd = os.forkpty()  # want deny process-fork

# --- fork under grant
# flags: --allow subprocess,network
import os
children = [os.fork() for _ in range(2)]  # want deny process-fork

# --- allowed: own kill method
class Monster:
    def kill(self):
        self.alive = False
    def fork(self):
        return Monster()
Monster().fork().kill()
