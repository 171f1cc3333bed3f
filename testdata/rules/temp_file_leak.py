# --- mkdtemp loop
import tempfile
for job in range(50):
    folder = tempfile.mkdtemp()  # want warn temp-file-leak
    print(folder)

# --- temp per row
import sys, tempfile
def stash(text):
    with tempfile.NamedTemporaryFile("w", delete=False) as f:  # want warn temp-file-leak
        f.write(text)
    return f.name
for line in sys.stdin:
    print(stash(line))

# --- temp comprehension
from tempfile import mkstemp
paths = [mkstemp(suffix=".png")[1] for _ in range(30)]  # want warn temp-file-leak

# --- allowed: tempdir loop
import tempfile
for _ in range(100):
    with tempfile.TemporaryDirectory() as d:
        print(d)

# --- allowed: temp removed
import os, tempfile
for _ in range(100):
    fd, path = tempfile.mkstemp()
    os.close(fd)
    os.remove(path)

# --- allowed: one temp
import tempfile
with tempfile.NamedTemporaryFile("w", delete=False) as f:
    f.write("x")

# --- allowed: temps under parent
import tempfile
with tempfile.TemporaryDirectory() as root:
    for _ in range(5):
        print(tempfile.mkdtemp(dir=root))

# --- allowed: temp renamed
import os, tempfile
for name in ["a", "b", "c"]:
    with tempfile.NamedTemporaryFile("w", dir=".", delete=False) as f:
        f.write(name)
    os.replace(f.name, name + ".txt")

# --- allowed: removed in a later loop
import shutil, tempfile
made = []
for _ in range(100):
    made.append(tempfile.mkdtemp())
for folder in made:
    shutil.rmtree(folder)
