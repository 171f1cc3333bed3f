# --- fds appended
import os
kept = []
for i in range(5000):
    kept.append(os.open("data.txt", os.O_RDONLY))  # want deny descriptor-leak "5,000 .* 1,024"

# --- sockets kept
# flags: --allow network
import socket
pool = {i: socket.socket() for i in range(2000)}  # want deny descriptor-leak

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
