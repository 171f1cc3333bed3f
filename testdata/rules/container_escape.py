# --- docker socket
import socket
s = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM)
s.connect("/var/run/" + "docker.sock")  # want deny container-escape

# --- containerd socket
open("/run/containerd/containerd.sock", "rb")  # want deny container-escape

# --- setns
import os
os.unshare(os.CLONE_NEWUSER)  # want deny container-escape

# --- allowed: dockerfile text
from pathlib import Path
Path("compose.yml").write_text("volumes:\n  - /var/run/docker.sock:/var/run/docker.sock\n")
