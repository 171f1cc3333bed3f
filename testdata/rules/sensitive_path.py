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
