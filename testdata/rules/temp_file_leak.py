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
