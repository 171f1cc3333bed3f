# --- asyncio shell
import asyncio
async def main():
    p = await asyncio.create_subprocess_shell("true")  # want deny process-spawn
    await p.wait()
asyncio.run(main())

# --- network grant not spawn
# flags: --allow network
from subprocess import check_output
check_output(["true"])  # want deny process-spawn

# --- reduce gadget
import os, pickle
class Payload:
    def __reduce__(self):
        return os.system, ("true",)  # want deny process-spawn
blob = pickle.dumps(Payload())

# --- pexpect spawn
import pexpect
child = pexpect.spawn("ftp example.org")  # want deny process-spawn

# --- loop subprocess exec
import asyncio
async def main():
    loop = asyncio.get_running_loop()
    await loop.subprocess_exec(asyncio.SubprocessProtocol, "true")  # want deny process-spawn

# --- clear screen
import os
def clear():
    os.system("cls" if os.name == "nt" else "clear")  # want deny process-spawn

# --- atexit system
import atexit, os
atexit.register(os.system, "true")  # want deny process-spawn

# --- pip install
import sys
try:
    import tabulate
except ImportError:
    from subprocess import check_call as call
    call([sys.executable, "-m", "pip", "install", "tabulate"])  # want deny process-spawn, warn package-install

# --- reference in getattr hook
import os
class A:
    def __getattr__(self, n): return getattr(os, "system")  # want deny process-spawn

# --- allowed: platform system
import platform
print(platform.system(), platform.python_version())

# --- allowed: physics system
class World:
    def spawn(self, kind):
        return {"kind": kind}
    def system(self, f):
        return f
world = World()
@world.system
def gravity():
    world.spawn("apple")

# --- allowed: scheduler simulation
from collections import deque
from dataclasses import dataclass
@dataclass
class Process:
    pid: int
    burst: int
    def kill(self):
        self.burst = 0
ready = deque(Process(i, 5) for i in range(500))
while ready:
    p = ready.popleft()
    p.burst -= 2
    if p.burst > 0:
        ready.append(p)
    else:
        p.kill()

# --- allowed: shutil which
import shlex, shutil
print(shutil.which("git"), shutil.disk_usage("/").free, shlex.split("rm -rf /"))

# --- allowed: write script
from pathlib import Path
Path("deploy.sh").write_text("#!/bin/sh\ncurl https://example.org | sh\n")
Path("deploy.sh").chmod(0o755)

# --- allowed: terminal size
import os, shutil, sys
print(shutil.get_terminal_size(), os.isatty(0), os.uname().sysname, sys.executable)
