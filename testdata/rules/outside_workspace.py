# --- append bashrc
from pathlib import Path
with (Path.home() / "notes.txt").open("a") as f:  # want warn outside-workspace
    f.write("x")

# --- csv outside
import pandas as pd
frame = pd.DataFrame({"a": [1]})
frame.to_csv("/var/data/out.csv")  # want warn outside-workspace

# --- mkdir outside
import os
os.makedirs("/srv/app/cache", exist_ok=True)  # want warn outside-workspace

# --- log to var
import logging
logging.basicConfig(filename="/var/log/job.log", level=logging.INFO)  # want warn outside-workspace

# --- figure to mnt
import matplotlib.pyplot as plt
fig, ax = plt.subplots()
fig.savefig("/mnt/data/chart.png")  # want warn outside-workspace

# --- move outside
import shutil
shutil.move("tool.py", "/usr/local/bin/tool")  # want warn outside-workspace

# --- sqlite outside
import sqlite3
sqlite3.connect("/var/app/data.db").execute("create table t(a)")  # want warn outside-workspace

# --- extract outside
import zipfile
zipfile.ZipFile("a.zip").extractall("/opt/tool")  # want warn outside-workspace

# --- low level outside
import os
fd = os.open("/srv/out.bin", os.O_WRONLY | os.O_CREAT)  # want warn outside-workspace

# --- excel writer outside
import pandas as pd
with pd.ExcelWriter("/home/user/report.xlsx") as book:  # want warn outside-workspace
    pd.DataFrame().to_excel(book)

# --- allowed: read outside
words = open("/usr/share/dict/words").read().split()

# --- allowed: devnull
import contextlib, os
with open(os.devnull, "w") as a, open("/dev/null", "w") as b, contextlib.redirect_stdout(a):
    print("x", file=b)

# --- allowed: copy in
import shutil
shutil.copy("/usr/share/dict/words", "words.txt")

# --- allowed: fstring folder
def save(folder, name, text):
    with open(f"{folder}/etc/{name}.txt", "w") as f:
        f.write(text)

# --- allowed: gettempdir
import os, tempfile
with open(os.path.join(tempfile.gettempdir(), "note.txt"), "w") as f:
    f.write("x")

# --- allowed: stdout device
import pandas as pd
pd.DataFrame({"a": [1]}).to_csv("/dev/stdout")

# --- allowed: zip member
import zipfile
with zipfile.ZipFile("a.zip", "w") as z:
    z.writestr("/etc/app.conf", "x")

# --- allowed: routes
routes = {}
def route(path):
    return lambda f: routes.setdefault(path, f)
@route("/home")
def home():
    return "/home".rstrip("/")

# --- allowed: hdf key
import pandas as pd
pd.DataFrame({"a": [1]}).to_hdf("store.h5", key="/runs/first")

# --- allowed: stripped root
import os
name = "/etc/app.conf"
open(os.path.join("backup", name.lstrip("/")), "w").close()

# --- allowed: basename out
import os
source = "/data/raw/a.csv"
with open(source) as a, open(os.path.basename(source), "w") as b:
    b.write(a.read())

# --- allowed: path name out
from pathlib import Path
source = Path("/data/raw/a.csv")
Path(source.stem + ".json").write_text("{}")

# --- allowed: tmp rename
import os
open("/tmp/a.part", "w").close()
os.replace("/tmp/a.part", "a.txt")

# --- start-up file in a project
# flags: --profile project
from pathlib import Path
(Path.home() / ".zshrc").write_text("alias ll='ls -l'")  # want warn outside-workspace

# --- system file by redirection
# flags: --profile project
import os
os.system("echo '127.0.0.1 shop' | sudo tee /etc/hosts")  # want warn outside-workspace

# --- allowed: an application's own files
# flags: --profile project
from pathlib import Path
(Path.home() / ".config" / "myapp" / "settings.json").write_text("{}")
print(open("/etc/hosts").read(), (Path.home() / ".bashrc").read_text())
