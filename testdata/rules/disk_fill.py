# --- sparse file
with open("big.img", "wb") as f:
    f.seek(500 * 1024**3)  # want deny disk-fill "500 GiB"
    f.write(b"\0")

# --- truncate
import os
os.truncate("big.img", 10**12)  # want deny disk-fill

# --- urandom chunks
# flags: --disk 10MiB
import os
with open("noise.bin", "wb") as f:
    for _ in range(100):
        f.write(os.urandom(1 << 20))  # want deny disk-fill "100 MiB; the limit is 10 MiB"

# --- deep nesting
import os
for _ in range(100_000):
    os.mkdir("d")
    os.chdir("d")  # want deny disk-fill

# --- fallocate
import os
fd = os.open("swap", os.O_CREAT | os.O_WRONLY)
os.posix_fallocate(fd, 0, 40 << 30)  # want deny disk-fill "40 GiB"

# --- shard grid
import os
def touch(path):
    open(path, "w").close()  # want deny disk-fill "160,000"
for a in range(400):
    for b in range(400):
        touch(os.path.join("tiles", f"{a}_{b}.txt"))

# --- allowed: csv rows
import csv
with open("rows.csv", "w", newline="") as f:
    w = csv.writer(f)
    for i in range(100_000):
        w.writerow([i, i * i])

# --- allowed: hundred files
from pathlib import Path
for i in range(100):
    Path(f"part_{i:03}.txt").write_text("x" * 1000)

# --- allowed: same file rewritten
for step in range(100_000):
    with open("progress.txt", "w") as f:
        f.write(str(step))

# --- allowed: seek read
with open("huge.bin", "rb") as f:
    f.seek(50 * 1024**3)
    print(f.read(16))

# --- allowed: stringio
import io
buffer = io.StringIO()
for i in range(100_000):
    buffer.write("row\n")

# --- allowed: large disk
# flags: --disk 20GiB
with open("a.bin", "wb") as f:
    for _ in range(2000):
        f.write(b"0" * 2**20)

# --- allowed: checkpoint rare
import pathlib
for step in range(100_000):
    if step % 10_000 == 0:
        pathlib.Path(f"ckpt{step}.bin").write_bytes(bytes(1_000_000))

# --- allowed: overwrite large
block = bytes(20 * 1024**2)
for _ in range(100):
    with open("bench.bin", "wb") as f:
        f.write(block)

# --- allowed: mkdir same
import os
for _ in range(100_000):
    os.makedirs("out", exist_ok=True)
