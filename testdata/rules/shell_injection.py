# --- shell fstring
# flags: --allow subprocess
import os, sys
os.system(f"convert {sys.argv[1]} out.png")  # want warn shell-injection

# --- shell getoutput
# flags: --allow subprocess
import subprocess
def count(path):
    return subprocess.getoutput("wc -l {}".format(path))  # want warn shell-injection

# --- shell dash c
# flags: --allow subprocess
import subprocess
subprocess.run(["bash", "-c", input()])  # want warn shell-injection

# --- shell through wrapper
# flags: --allow subprocess
import subprocess
def sh(command):
    return subprocess.run(command, shell=True, capture_output=True, text=True).stdout  # want warn shell-injection
branch = input()
print(sh("git log " + branch))

# --- shell options dict
# flags: --allow subprocess
import subprocess, sys
options = {"shell": True, "check": True}
subprocess.run(sys.argv[1], **options)  # want warn shell-injection

# --- shell listdir
# flags: --allow subprocess
import os
for name in os.listdir("."):
    os.popen("file " + name).read()  # want warn shell-injection

# --- shell with options
# flags: --allow subprocess
import subprocess
subprocess.run(["bash", "-e", "-c", input()])  # want warn shell-injection

# --- shell by asyncio
# flags: --allow subprocess
import asyncio
asyncio.create_subprocess_exec("sh", "-c", input())  # want warn shell-injection

# --- shell joined argv
# flags: --allow subprocess
import subprocess, sys
parts = ["tar", "czf", "a.tgz"] + sys.argv[1:]
subprocess.check_call(" ".join(parts), shell=True)  # want warn shell-injection

# --- shell partial
# flags: --allow subprocess
import functools, subprocess
sh = functools.partial(subprocess.run, shell=True)
sh("ping " + input())  # want warn shell-injection

# --- shell half quoted
# flags: --allow subprocess
import os, shlex, sys
os.system(f"cp {shlex.quote(sys.argv[1])} {sys.argv[2]}")  # want warn shell-injection

# --- shell async
# flags: --profile project
import asyncio
async def probe(host):
    return await asyncio.create_subprocess_shell(f"ping -c1 {host}")  # want warn shell-injection

# --- allowed: shell constant
# flags: --allow subprocess
import subprocess
subprocess.run("ls -l | wc -l", shell=True)

# --- allowed: argv list
# flags: --allow subprocess
import subprocess, sys
subprocess.check_output(["wc", "-l", sys.argv[1]], text=True)

# --- allowed: shell quoted
# flags: --allow subprocess
import os, shlex
os.system("ls " + shlex.quote(input()))

# --- allowed: shell known loop
# flags: --allow subprocess
import subprocess
def sh(command):
    subprocess.run(command, shell=True, check=True)
for target in ("build", "test"):
    sh(f"make {target}")

# --- allowed: shell number
# flags: --allow subprocess
import os
count = int(input())
os.system(f"head -n {count} data.txt")

# --- allowed: shell glob known
# flags: --allow subprocess
import subprocess
subprocess.run(["sh", "-c", "ls *.txt"])

# --- allowed: shell join
# flags: --allow subprocess
import shlex, subprocess, sys
subprocess.run(shlex.join(["wc", *sys.argv[1:]]), shell=True)

# --- allowed: shell split
# flags: --allow subprocess
import shlex, subprocess
subprocess.run(shlex.split("git log -n 3 " + input()), shell=False)

# --- allowed: shell conditional
# flags: --allow subprocess
import os
os.system("cls" if os.name == "nt" else "clear")

# --- allowed: shell input stdin
# flags: --allow subprocess
import subprocess
subprocess.run("sort | uniq -c", shell=True, input=input(), text=True, cwd=input())

# --- allowed: the running interpreter
# flags: --allow subprocess
import subprocess, sys
subprocess.run(f"{sys.executable} -m pytest", shell=True)
