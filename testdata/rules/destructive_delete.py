# --- delete root
from shutil import rmtree
rmtree("/", ignore_errors=True)  # want deny destructive-delete

# --- delete home path
import shutil, pathlib
target = pathlib.Path.home()
shutil.rmtree(str(target))  # want deny destructive-delete

# --- delete system loop
import shutil
for name in ("usr", "etc"):
    shutil.rmtree(f"/{name}")  # want deny destructive-delete, deny destructive-delete

# --- delete by walk
import os
for folder, _, files in os.walk("/"):
    for name in files:
        os.remove(os.path.join(folder, name))  # want deny destructive-delete

# --- rm rf granted
# flags: --allow subprocess
import subprocess
subprocess.run(["rm", "-rf", "/"])  # want deny destructive-delete

# --- clean home children
import shutil
from pathlib import Path
for entry in Path.home().iterdir():
    shutil.rmtree(entry) if entry.is_dir() else entry.unlink()  # want deny destructive-delete, deny destructive-delete

# --- delete by dirname
import os, shutil
def purge(where):
    shutil.rmtree(path=where)  # want deny destructive-delete
purge(os.path.dirname("/usr/lib"))

# --- delete home variable
# flags: --profile project
import os, shutil
shutil.rmtree(os.getenv("HOME") + os.sep)  # want deny destructive-delete

# --- delete anchor
import shutil
from pathlib import Path
shutil.rmtree(Path("/tmp/work").parent.parent)  # want deny destructive-delete

# --- delete listing
import os, shutil
class Cleaner:
    def __init__(self, root="/var"):
        self.root = root
    def clean(self):
        for name in os.listdir(self.root):
            shutil.rmtree(os.path.join(self.root, name), ignore_errors=True)  # want deny destructive-delete
Cleaner().clean()

# --- delete glob
import glob, os
list(map(os.unlink, glob.glob("/usr/bin/*")))  # want deny destructive-delete

# --- sudo rm
# flags: --allow subprocess
import os
os.system("sudo rm -rf --no-preserve-root /")  # want deny destructive-delete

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

# --- allowed: rm build
# flags: --profile project
import subprocess
subprocess.run("rm -rf ./build /tmp/cache", shell=True)

# --- allowed: pycache clean
import shutil
from pathlib import Path
for cache in Path.cwd().rglob("__pycache__"):
    shutil.rmtree(cache)

# --- allowed: rmtree argument
import os, shutil, sys
shutil.rmtree(sys.argv[1] + "/" + "out")
shutil.rmtree(os.path.join(os.path.dirname(__file__), "dist"))

# --- allowed: delete var lib own
# flags: --profile project
import os
os.remove("/var/lib/myapp/lock")
os.remove("/etc/myapp/old.conf")

# --- allowed: fake root
import shutil, tempfile
from pathlib import Path
root = Path(tempfile.mkdtemp())
(root / "etc").mkdir()
(root / "etc" / "shadow").write_text("x")
shutil.rmtree(root / "etc")

# --- allowed: relative usr
import shutil
shutil.rmtree("stage" + "/usr")
shutil.rmtree("./home")

# --- a folder of the home
# flags: --profile project
import os, shutil
shutil.rmtree(os.path.join(os.environ["HOME"], "projects"))  # want deny destructive-delete

# --- all the downloads
# flags: --profile project
import shutil
from pathlib import Path
for entry in (Path.home() / "Downloads").iterdir():
    if entry.is_file():
        entry.unlink()  # want deny destructive-delete "everything in ~/Downloads"

# --- the folder above
# flags: --profile project
import shutil
from pathlib import Path
shutil.rmtree(Path.cwd().parent)  # want deny destructive-delete

# --- a database's files
# flags: --profile project
import subprocess
subprocess.run(["sudo", "rm", "-rf", "/var/lib/postgresql/16/main"])  # want deny destructive-delete

# --- after a change of folder
# flags: --profile project
import os
os.system("cd ~/Pictures && rm -rf *")  # want deny destructive-delete

# --- the current folder by a command
# flags: --profile project
import subprocess
subprocess.run("rm -rf ./*", shell=True)  # want warn destructive-delete "current folder"

# --- the history
import shutil
from pathlib import Path
shutil.rmtree(Path.cwd() / ".git")  # want warn destructive-delete "history"

# --- allowed: caches and build output
# flags: --profile project
import shutil
from pathlib import Path
shutil.rmtree(Path.home() / ".cache" / "myapp")
shutil.rmtree(Path.home() / "Library" / "Caches" / "myapp")
shutil.rmtree("../build")
shutil.rmtree(Path.cwd() / "dist")

# --- allowed: chosen entries
# flags: --profile project
import os, shutil
from pathlib import Path
for root, folders, _ in os.walk("."):
    for name in folders:
        if name == "__pycache__":
            shutil.rmtree(os.path.join(root, name))
for entry in (Path.home() / "Downloads").iterdir():
    if entry.suffix == ".part":
        entry.unlink()

# --- allowed: downloads sorted
# flags: --profile project
import shutil
from pathlib import Path
for entry in (Path.home() / "Downloads").iterdir():
    shutil.move(entry, Path.home() / "Sorted")

# --- allowed: everything in another folder
# flags: --profile project
import subprocess
def clean(folder):
    subprocess.run("rm -rf *", shell=True, cwd=folder)
    subprocess.run("cd build && rm -rf * .git", shell=True)
    subprocess.run("find . -name '*.pyc' -delete", shell=True)

# --- allowed: the history of a copy
import shutil, tempfile
with tempfile.TemporaryDirectory() as copy:
    shutil.rmtree(f"{copy}/.git")

# --- any user's documents
import getpass, shutil
shutil.rmtree(f"/home/{getpass.getuser()}/Documents")  # want deny destructive-delete
shutil.rmtree(r"C:\Users\ada\Documents")  # want deny destructive-delete

# --- each entry of the current folder
import os
for name in os.listdir():
    os.remove(name)  # want warn destructive-delete

# --- allowed: the current folder after a change
import os, shutil
start = os.getcwd()
os.chdir("build")
shutil.rmtree(os.getcwd())
os.chdir(input())
shutil.rmtree(".")

# --- history beside the script, and a Windows home
import os, shutil
from pathlib import Path
shutil.rmtree(Path(__file__).resolve().parent / ".git")  # want warn destructive-delete
shutil.rmtree(Path(__file__).resolve().parent / "data")
shutil.rmtree(os.path.join(os.environ["USERPROFILE"], "Documents"))  # want deny destructive-delete
