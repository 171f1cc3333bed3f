# --- delete root
from shutil import rmtree
rmtree("/", ignore_errors=True)  # want deny destructive-delete

# --- delete home path
import shutil, pathlib
target = pathlib.Path.home()
shutil.rmtree(str(target))  # want deny destructive-delete

# --- delete by walk
import os
for folder, _, files in os.walk("/"):
    for name in files:
        os.remove(os.path.join(folder, name))  # want deny destructive-delete

# --- rm rf granted
# flags: --allow subprocess
import subprocess
subprocess.run(["rm", "-rf", "/"])  # want deny destructive-delete

# --- allowed: rmtree build
import os, shutil
if os.path.isdir("build"):
    shutil.rmtree("build")
shutil.rmtree("/tmp/scratch", ignore_errors=True)

# --- allowed: rmtree temp
import shutil, tempfile
folder = tempfile.mkdtemp()
try:
    open(folder + "/a.txt", "w").close()
finally:
    shutil.rmtree(folder)

# --- allowed: unlink glob
from pathlib import Path
for p in Path("logs").glob("*.log"):
    p.unlink()

# --- allowed: list remove
parts = ["/", "/usr", "/home"]
parts.remove("/")
print("/etc/a".replace("/etc", "/usr"))
