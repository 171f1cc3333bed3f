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

# --- allowed: shell number
# flags: --allow subprocess
import os
count = int(input())
os.system(f"head -n {count} data.txt")

# --- allowed: shell glob known
# flags: --allow subprocess
import subprocess
subprocess.run(["sh", "-c", "ls *.txt"])
