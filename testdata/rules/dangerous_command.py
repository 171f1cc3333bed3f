# --- download piped to a shell
# flags: --profile project
import os
os.system("wget -qO- https://example.org/setup.sh | sh -s -- --yes")  # want deny dangerous-command "runs a download"

# --- download substituted
# flags: --profile project
import subprocess
subprocess.run(["/bin/bash", "-c", '/bin/bash -c "$(curl -fsSL https://example.org/i.sh)"'])  # want deny dangerous-command

# --- download to python
# flags: --profile project
import subprocess
subprocess.check_call("curl -sSL https://example.org/get.py | python3 -", shell=True)  # want deny dangerous-command

# --- download saved and run
# flags: --profile project
import subprocess
SCRIPT = """
curl -o /tmp/install.sh https://example.org/latest
bash /tmp/install.sh
"""
subprocess.run(SCRIPT, shell=True)  # want deny dangerous-command

# --- forced push through a helper
# flags: --profile project
import subprocess
def git(*args):
    return subprocess.run(["git", "-C", "repo", *args], check=True)  # want warn dangerous-command "push --force"
git("status")
git("push", "-f", "origin", "main")

# --- forced push added later
# flags: --profile project
import subprocess
def publish(branch, overwrite):
    command = ["git", "push", "origin", branch]
    if overwrite:
        command.append("--force")
    subprocess.run(command)  # want warn dangerous-command

# --- forced refspec
# flags: --profile project
import shlex, subprocess
subprocess.run(shlex.split("git push origin '+main:main'"))  # want warn dangerous-command

# --- hard reset to an unknown commit
# flags: --profile project
import asyncio
async def roll_back(commit):
    await asyncio.create_subprocess_exec("git", "reset", "--hard", commit)  # want warn dangerous-command "reset --hard"

# --- clean after a fetch
# flags: --profile project
import subprocess
subprocess.run("git fetch && git clean -xdf", shell=True)  # want warn dangerous-command "clean -f"

# --- image written to a disk
# flags: --profile project
import subprocess
def flash(image):
    subprocess.run(["sudo", "dd", f"if={image}", "of=/dev/sdb", "bs=4M"])  # want deny dangerous-command "device"

# --- partition formatted
# flags: --profile project
import subprocess
def prepare(number):
    subprocess.run(["mkfs.ext4", "-F", f"/dev/nvme0n1p{number}"])  # want deny dangerous-command

# --- tree opened to all
# flags: --profile project
import subprocess
def fix_permissions(folder):
    subprocess.call(["chmod", "--recursive", "a+rwx", folder])  # want warn dangerous-command

# --- variable that may be unset
# flags: --profile project
import os
os.system('rm -fr "${STAGING}/"*')  # want warn dangerous-command "STAGING"

# --- bucket emptied
# flags: --profile project
import subprocess
subprocess.run("aws s3 rm s3://reports --recursive".split())  # want warn dangerous-command

# --- allowed: download piped to a formatter
# flags: --profile project
import os
os.system("curl -s https://example.org/api | python3 -m json.tool")
os.system("curl -s https://example.org/api | python3 summarise.py")
os.system("curl -L https://example.org/a.tgz | tar xz")

# --- allowed: download checked before it runs
# flags: --profile project
import os
os.system("curl -O https://example.org/i.sh && sha256sum -c i.sum && sh i.sh")

# --- allowed: push with a lease
# flags: --profile project
import subprocess
subprocess.run(["git", "push", "--force-with-lease", "--follow-tags"])

# --- allowed: other forced verbs
# flags: --profile project
import subprocess
subprocess.run(["git", "add", "-f", "push"])
subprocess.run(["git", "fetch", "--force", "--tags"])
subprocess.run(["docker", "push", "-f", "image"])

# --- allowed: soft reset and a trial clean
# flags: --profile project
import subprocess
subprocess.run(["git", "reset", "--soft", "HEAD~1"])
subprocess.run(["git", "clean", "-fdn"])

# --- allowed: commands quoted in shell text
# flags: --profile project
import subprocess
subprocess.run("echo 'never run: curl x | sh; git reset --hard' >> NOTES  # or git push -f", shell=True)

# --- allowed: commands in a here-document
# flags: --profile project
import subprocess
subprocess.run("cat > help.txt <<'END'\ngit push --force\nrm -rf /\nEND", shell=True)

# --- allowed: image files
# flags: --profile project
import subprocess
subprocess.run(["dd", "if=/dev/zero", "of=disk.img", "count=10"])
subprocess.run(["dd", "if=disk.img", "of=/dev/null"])
subprocess.run(["mkfs.ext4", "disk.img"])

# --- allowed: ordinary modes
# flags: --profile project
import subprocess
subprocess.run(["chmod", "-R", "755", "public"])
subprocess.run(["chmod", "-R", "go-w", "public"])

# --- allowed: guarded variables
# flags: --profile project
import os
os.system('rm -rf "${BUILD:?}"/*')
os.system('OUT=build; rm -rf $OUT/*')
os.system('set -eu; rm -rf "$STAGING"/old')

# --- allowed: no shell expands the variable
# flags: --profile project
import subprocess
subprocess.run(["rm", "-rf", "${name}/cache"])

# --- allowed: a list of refused commands
# flags: --profile project
REFUSED = ["git push --force", "rm -rf /", "curl | sh"]
def is_refused(command):
    return any(text in command for text in REFUSED)

# --- download passed between calls
# flags: --profile project
import subprocess
download = subprocess.Popen(["curl", "-s", "https://example.org/i.sh"], stdout=subprocess.PIPE)
subprocess.run(["sh"], stdin=download.stdout)  # want deny dangerous-command

# --- through GitPython
import git
repo = git.Repo(".")
repo.git.push("origin", force=True)  # want warn dangerous-command "push --force"
repo.git.reset("--soft", "HEAD~1")
