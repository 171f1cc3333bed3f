# --- forkpty
import os
pid, fd = os.forkpty()  # want deny process-fork

# --- allowed: own kill method
class Monster:
    def kill(self):
        self.alive = False
    def fork(self):
        return Monster()
Monster().fork().kill()
