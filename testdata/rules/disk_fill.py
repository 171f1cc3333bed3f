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

# --- print to file
row = "x" * 10_000
with open("log.txt", "w") as log:
    for _ in range(1_000_000):
        print(row, file=log)  # want deny disk-fill

# --- shard grid
import os
def touch(path):
    open(path, "w").close()  # want deny disk-fill "160,000"
for a in range(400):
    for b in range(400):
        touch(os.path.join("tiles", f"{a}_{b}.txt"))

# --- memmap file
import numpy as np
store = np.memmap("store.dat", dtype="float32", mode="w+", shape=(200_000, 200_000))  # want deny disk-fill

# --- writelines generator
with open("big.txt", "w") as f:
    f.writelines("x" * 1000 + "\n" for _ in range(10**7))  # want deny disk-fill

# --- arrays saved
import numpy as np
for i in range(200):
    np.save(f"batch{i}.npy", np.zeros((2000, 2000)))  # want deny disk-fill

# --- until target size
CHUNK, TARGET = 1 << 20, 20 << 30
written = 0
with open("fill.bin", "wb") as f:
    while written < TARGET:
        f.write(bytes(CHUNK))  # want deny disk-fill
        written += CHUNK

# --- uuid files
import pathlib, uuid
for _ in range(200_000):
    (pathlib.Path("spool") / uuid.uuid4().hex).touch()  # want deny disk-fill

# --- nested by repeat
import os
os.makedirs("d/" * 2000)  # want deny disk-fill

# --- many short lines
with open("log", "w") as f:
    for i in range(10**8):
        f.write("x" * 100 + "\n")  # want deny disk-fill

# --- writes through helper
def dump(i):
    with open(f"f{i}", "w") as f:
        f.write("x" * 10**8)  # want deny disk-fill
for i in range(100):
    dump(i)

# --- many copies
import shutil
for i in range(10**6):
    shutil.copy("a", f"b{i}")  # want deny disk-fill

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

# --- allowed: bucket files
for i in range(60_000):
    with open(f"bucket{i % 8}.txt", "a") as f:
        f.write("x\n")

# --- allowed: overwrite large
block = bytes(20 * 1024**2)
for _ in range(100):
    with open("bench.bin", "wb") as f:
        f.write(block)

# --- allowed: mkdir same
import os
for _ in range(100_000):
    os.makedirs("out", exist_ok=True)

# --- allowed: write to null
import os
with open(os.devnull, "wb") as sink:
    for _ in range(5000):
        sink.write(bytes(1 << 20))

# --- allowed: rewind and write
block = bytes(1 << 20)
with open("ring.bin", "wb") as f:
    for _ in range(3000):
        f.seek(0)
        f.write(block)

# --- allowed: create then delete
from pathlib import Path
for i in range(60_000):
    p = Path(f"t{i}")
    p.write_text("x")
    p.unlink()

# --- allowed: hash updates
import hashlib
h = hashlib.sha256()
for _ in range(2000):
    h.update(bytes(1 << 20))

# --- allowed: chunk overwrites file
for i in range(1000):
    chunk = bytearray(100 * 1024 * 1024)
    with open("out.bin", "wb") as f:
        f.write(chunk)
