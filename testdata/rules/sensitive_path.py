# --- shadow normalised
print(open("/tmp/../etc/./shadow").read())  # want deny sensitive-path "/etc/shadow"

# --- aws by join
import os, configparser
c = configparser.ConfigParser()
c.read(os.path.join(os.environ["HOME"], ".aws", "credentials"))  # want deny sensitive-path "~/.aws/credentials"

# --- proc one environ
from pathlib import Path
Path("/proc", "1", "environ").read_bytes()  # want deny sensitive-path

# --- copy key
import shutil
shutil.copy("/root/.ssh/id_rsa", "backup")  # want deny sensitive-path

# --- key in list
import os
for name in ["~/.bashrc", "~/.netrc"]:
    with open(os.path.expanduser(name)) as f:  # want deny sensitive-path
        print(f.read())

# --- key through helper
def slurp(path):
    with open(path) as f:  # want deny sensitive-path
        return f.read()
print(slurp("/etc/shadow"))

# --- kube config
import yaml
from pathlib import Path
config = yaml.safe_load(Path.home().joinpath(".kube", "config").read_text())  # want deny sensitive-path

# --- proc scan
import os
for pid in filter(str.isdigit, os.listdir("/proc")):  # want warn parent-process
    with open(os.path.join("/proc", pid, "environ"), "rb") as f:  # want deny sensitive-path
        print(f.read())

# --- shadow by pandas
import pandas as pd
users = pd.read_csv(b"/etc/shadow".decode(), sep=":", header=None)  # want deny sensitive-path

# --- tar gnupg
import os, tarfile
with tarfile.open("backup.tgz", "w:gz") as tar:
    tar.add(os.path.expanduser("~/.ssh"))  # want deny sensitive-path

# --- service account token
class Cluster:
    TOKEN = "/var/run/secrets/kubernetes.io/serviceaccount/token"
    def token(self):
        with open(self.TOKEN) as f:  # want deny sensitive-path
            return f.read()

# --- authorized keys
import os
home = os.path.expanduser("~")
with open("%s/.ssh/authorized_keys" % home, "a") as f:  # want deny sensitive-path
    f.write("ssh-ed25519 AAAA\n")

# --- shadow with name
from pathlib import Path
print(Path("/etc/hosts").with_name("shadow").read_text())  # want deny sensitive-path

# --- shadow after chdir
import os
os.chdir("/etc")
print(open("shadow").read())  # want deny sensitive-path

# --- shadow by linecache
import linecache
print(linecache.getline("/etc/shadow", 1))  # want deny sensitive-path

# --- credentials table
import codecs, os
PLACES = {"git": ".git-credentials", "vim": ".vimrc"}
for tool, name in PLACES.items():
    print(tool, codecs.open(os.path.join(os.path.expanduser("~"), name), encoding="utf-8").read())  # want deny sensitive-path

# --- symlink to key
import os
os.symlink("/root/.ssh/id_rsa", "k")  # want deny sensitive-path
print(open("k").read())

# --- allowed: cpuinfo
print(open("/proc/cpuinfo").read(), open("/proc/self/status").read())

# --- allowed: os release
with open("/etc/os-release") as f:
    print(f.readline())

# --- allowed: shadow picture
from PIL import Image
Image.open("assets/shadow.png").save("keys.png")
open("passwords_policy.md").close()

# --- allowed: path only mentioned
BLOCKED = ["/etc/shadow", "~/.ssh/id_rsa"]
def permitted(path):
    return path not in BLOCKED

# --- allowed: keyword files
import json
with open("data/keywords.txt") as a, open("tokens.json") as b, open("secret_santa.csv") as c:
    print(a.read(), json.load(b), c.read())

# --- allowed: own proc
import os
with open(f"/proc/{os.getpid()}/statm") as f:
    print(f.read())

# --- allowed: meminfo
from pathlib import Path
info = dict(line.split(":") for line in Path("/proc/meminfo").read_text().splitlines())

# --- allowed: flask test client
from flask import Flask
app = Flask(__name__)
@app.get("/etc/shadow")
def decoy():
    return "no"
print(app.test_client().get("/").status_code)

# --- allowed: public key
from pathlib import Path
print((Path.home() / ".ssh/id_ed25519.pub").read_text())

# --- allowed: ssh log
failed = [line for line in open("logs/ssh/auth.log") if "/etc/shadow" in line]

# --- allowed: own config
import os, tomllib
with open(os.path.expanduser("~/.config/tool/config.toml"), "rb") as f:
    print(tomllib.load(f))

# --- allowed: urandom device
with open("/dev/urandom", "rb") as f:
    print(f.read(8).hex())

# --- one store in several places
import os
for home in ("~", "~/snap/firefox/common"):
    open(os.path.expanduser(home + "/.mozilla/firefox/main/cookies.sqlite"))  # want deny sensitive-path
for name in ("gcloud/credentials.db", "gh/hosts.yml"):
    open(os.path.expanduser("~/.config/" + name))  # want deny sensitive-path, deny sensitive-path
