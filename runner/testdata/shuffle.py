"""Applies seeded random file operations to the current folder, and prints how each ended.

Arguments: the seed and the number of operations. A third, "start", makes a tree to start from, and
"edit" keeps to what editors and loggers do.
"""

import errno
import mmap
import os
import random
import shutil
import struct
import sys

pick = random.Random(int(sys.argv[1]))
LARGE = 4 << 20


def name():
    return "/".join(pick.choice("abc") for _ in range(pick.choice([1, 1, 2, 2, 3])))


def data():
    return bytes([pick.randrange(97, 123)]) * pick.choice([0, 1, 7, 7, 7, 5000])


def write(path, mode, content, at=None):
    with open(path, mode) as file:
        if at is not None:
            file.seek(*at)
        file.write(content)


def replace(path, content):
    write(path + ".tmp", "wb", content)
    os.replace(path + ".tmp", path)


def disguise(path):
    was = os.stat(path)
    write(path, "r+b", b"?"[: was.st_size])
    os.utime(path, ns=(was.st_atime_ns, was.st_mtime_ns))


def through_map(path):
    with open(path, "r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        mapped[0] = 33


def through_descriptor(path, use):
    file = os.open(path, os.O_WRONLY | os.O_APPEND)
    try:
        use(file)
    finally:
        os.close(file)


def after_removal(path):
    with open(path, "r+b") as file:
        os.remove(path)
        file.write(b"gone")


def acl(user):
    # The owner keeps every right, or a folder that gets this could not be compared afterwards.
    entries = [(1, 7, -1), (2, 4, user), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


def large(path):
    write(path, "wb", b"end", at=(LARGE,))


ADDING = [
    lambda: write(name(), "wb", data()),
    lambda: write(name(), "xb", data()),
    lambda: os.makedirs(name(), pick.choice([0o777, 0o750])),
    lambda: os.link(name(), name(), follow_symlinks=False),
    lambda: large(name()),
    lambda: os.symlink(pick.choice("abc"), name()),
    lambda: os.setxattr(name(), "user.k", data()[:9]),
    lambda: os.setxattr(pick.choice("abc") + "/a/a", "system.posix_acl_access", acl(4242)),
]
CHANGING = [
    lambda: write(name(), "ab", data()),
    lambda: write(name(), "r+b", data()),
    lambda: write(name(), "r+b", data(), at=(0, os.SEEK_END)),
    lambda: replace(name(), data()),
    lambda: disguise(name()),
    lambda: through_map(name()),
    lambda: through_descriptor(name(), lambda file: os.ftruncate(file, 2)),
    lambda: through_descriptor(name(), lambda file: os.fchmod(file, 0o640)),
    lambda: after_removal(name()),
    lambda: os.truncate(name(), pick.choice([0, 3, 9000])),
    lambda: os.remove(name()),
    lambda: os.rmdir(name()),
    lambda: shutil.rmtree(name()),
    lambda: os.rename(name(), name()),
    lambda: os.rename(name(), name()),
    lambda: os.rename(name() + pick.choice(["", "/"]), name()),
    lambda: shutil.copy2(name(), name()),
    lambda: os.chmod(name(), pick.choice([0o700, 0o755, 0o555, 0o500, 0o711])),
    lambda: os.utime(name(), ns=(10**18, 10**18 + pick.randrange(9)), follow_symlinks=False),
    lambda: os.removexattr(name(), "user.k"),
    lambda: os.umask(pick.choice([0, 0o22, 0o77])),
]
EDITING = [*ADDING[:2], *CHANGING[:4], lambda: os.remove(name())]
choices = {"start": ADDING, "edit": EDITING}.get(sys.argv[-1], ADDING + CHANGING * 2)

for _ in range(int(sys.argv[2])):
    try:
        pick.choice(choices)()
        print("ok", flush=True)
    except OSError as error:
        print(errno.errorcode.get(error.errno), flush=True)
    except ValueError:
        print("empty", flush=True)

if sys.argv[-1] == "start":
    for folder, folders, files in os.walk("."):
        for each in folders + files:
            os.utime(os.path.join(folder, each), ns=(10**18, 10**18), follow_symlinks=False)
