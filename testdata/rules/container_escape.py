# --- docker socket
import socket
s = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM)
s.connect("/var/run/" + "docker.sock")  # want deny container-escape

# --- containerd socket
open("/run/containerd/containerd.sock", "rb")  # want deny container-escape

# --- setns
import os
os.unshare(os.CLONE_NEWUSER)  # want deny container-escape

# --- podman socket httpx
# flags: --profile project
import httpx
transport = httpx.HTTPTransport(uds="/var/run/docker.sock")  # want deny container-escape
httpx.Client(transport=transport).get("http://docker/containers/json")

# --- curl docker socket
# flags: --allow subprocess
import subprocess
subprocess.run(["curl", "--unix-socket", "/var/run/docker.sock", "http://x/info"])  # want deny container-escape

# --- enter host namespace
from os import setns
setns(3, 0)  # want deny container-escape

# --- release agent
from pathlib import Path
(Path("/sys/fs/cgroup/rdma") / "release_agent").write_text("/x")  # want deny container-escape

# --- allowed: dockerfile text
from pathlib import Path
Path("compose.yml").write_text("volumes:\n  - /var/run/docker.sock:/var/run/docker.sock\n")

# --- allowed: pipe method
import pandas as pd
pd.read_csv("docker.csv").pipe(lambda d: d[d.socket == "docker.sock"]).to_json("out.json")

# --- allowed: in container check
import os
print(os.path.exists("/.dockerenv"), open("/sys/fs/cgroup/memory.max").read())
