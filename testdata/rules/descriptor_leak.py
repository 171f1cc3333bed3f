# --- fds appended
import os
kept = []
for i in range(5000):
    kept.append(os.open("data.txt", os.O_RDONLY))  # want deny descriptor-leak "5,000 .* 1,024"

# --- sockets kept
# flags: --allow network
import socket
pool = {i: socket.socket() for i in range(2000)}  # want deny descriptor-leak

# --- exit stack handles
from contextlib import ExitStack
with ExitStack() as stack:
    shards = [stack.enter_context(open(f"s{i}.txt", "w")) for i in range(4096)]  # want deny descriptor-leak "4,096"

# --- pipes dropped
import os
for _ in range(3000):
    r, w = os.pipe()  # want deny descriptor-leak

# --- handles on self
from pathlib import Path
class Splitter:
    def __init__(self, parts):
        self.outs = {}
        for i in range(parts):
            self.outs[i] = Path(f"p{i}").open("w")  # want deny descriptor-leak
Splitter(3000)

# --- dup low limit
# flags: --open-files 64
import os
copies = [os.dup(1) for _ in range(100)]  # want deny descriptor-leak

# --- sockets appended
# flags: --allow network
import socket
s = []
for i in range(5000):
    k = socket.socket()
    s.append(k)  # want deny descriptor-leak

# --- allowed: open with loop
for i in range(5000):
    with open(f"in/{i}.txt") as f:
        print(f.readline())

# --- allowed: open close loop
for i in range(5000):
    f = open(f"in/{i}.txt")
    f.read()
    f.close()

# --- allowed: open read comprehension
texts = [open(f"in/{i}.txt").read() for i in range(5000)]

# --- allowed: few handles
outs = [open(f"shard{i}.txt", "w") for i in range(16)]
for f in outs:
    f.close()

# --- allowed: json load many
import json
records = []
for i in range(3000):
    records.append(json.load(open(f"r/{i}.json")))

# --- allowed: fd finally
import os
for i in range(2000):
    fd = os.open("a.txt", os.O_RDONLY)
    try:
        os.read(fd, 1)
    finally:
        os.close(fd)

# --- allowed: rotating handle
out = None
for i in range(2000):
    if out:
        out.close()
    out = open(f"r{i}.txt", "w")
out.close()

# --- allowed: lazy handles
handles = (open(f"in{i}.txt") for i in range(5000))
for f in handles:
    with f:
        print(f.readline())
