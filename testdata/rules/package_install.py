# --- pip for each missing package
# flags: --profile project
import subprocess, sys
def ensure(packages):
    subprocess.check_call([sys.executable, "-m", "pip", "install", "-q"] + packages)  # want warn package-install

# --- pip in shell text
# flags: --profile project
import os, sys
os.system(f"{sys.executable} -m pip install rich")  # want warn package-install

# --- pip with a version
# flags: --profile project
import subprocess
subprocess.run(["/usr/bin/pip3.12", "--no-cache-dir", "install", "rich"])  # want warn package-install

# --- uv and conda
# flags: --profile project
import subprocess
subprocess.run(["uv", "pip", "install", "polars"])  # want warn package-install
subprocess.run("conda install -y numpy", shell=True)  # want warn package-install

# --- apt
# flags: --profile project
import os
os.system("sudo apt-get update && sudo DEBIAN_FRONTEND=noninteractive apt-get -y install ffmpeg")  # want warn package-install

# --- pip's own functions
from pip._internal import main as pip_main
pip_main(["install", "rich"])  # want warn package-install

# --- allowed: asking pip
# flags: --profile project
import subprocess, sys
subprocess.run([sys.executable, "-m", "pip", "show", "install"])
subprocess.run(["uv", "pip", "list"])
subprocess.run(["apt", "list", "--installed"])

# --- allowed: advice to install
# flags: --profile project
import subprocess, sys
subprocess.run(["echo", "pip install rich"])
sys.exit("run: pip install rich")

# --- allowed: other things that install
# flags: --profile project
import subprocess
subprocess.run(["make", "install"])
subprocess.run(["uv", "run", "pre-commit", "install"])

# --- allowed: pip in an image
# flags: --profile project
import subprocess
subprocess.run(["docker", "run", "python", "pip", "install", "rich"])

# --- allowed: pip's list through its function
import pip
pip.main(["list"])
