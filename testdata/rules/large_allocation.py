# --- bytearray shift
buffer = bytearray(1 << 33)  # want deny large-allocation "8 GiB; the limit is 2 GiB"

# --- list of range
N = 2_000_000_000
numbers = list(range(N))  # want deny large-allocation

# --- dp table
n = m = 100_000
dp = [[0] * (m + 1) for _ in range(n + 1)]  # want deny large-allocation "74.5 GiB"

# --- sieve by argument
def sieve(limit):
    flags = [True] * (limit + 1)  # want deny large-allocation "74.5 GiB"
    return flags
sieve(10**10)

# --- rng normal
import numpy as np
rng = np.random.default_rng(0)
x = rng.normal(size=(100_000, 50_000))  # want deny large-allocation "37.3 GiB"

# --- torch ones
import torch
x = torch.ones(2048, 2048, 2048, dtype=torch.float16)  # want deny large-allocation "16 GiB"

# --- int8 warn
import numpy as np
x = np.ones(int(1e9), dtype="int8")  # want warn large-allocation "953.7 MiB"

# --- low memory
# flags: --memory 128MiB
import numpy as np
x = np.eye(10_000)  # want deny large-allocation "762.9 MiB; the limit is 128 MiB"

# --- append accumulates
chunks = []
for _ in range(1000):
    chunks.append(bytearray(50 * 1024 * 1024))  # want deny large-allocation "48.8 GiB"

# --- huge shift
big = 1 << (10**11)  # want deny large-allocation

# --- voxel class
import numpy as np
class Volume:
    def __init__(self, side, channels=3):
        self.shape = (side, side, side, channels)
        self.data = np.zeros(self.shape, np.float32)  # want deny large-allocation "96 GiB"
volume = Volume(2048)

# --- frame from randn
import numpy as np, pandas as pd
ROWS, COLUMNS = 50_000_000, 100
frame = pd.DataFrame(np.random.randn(ROWS, COLUMNS))  # want deny large-allocation "37.3 GiB"

# --- meshgrid
import numpy as np
axis = np.linspace(-1, 1, 100_000)
x, y = np.meshgrid(axis, axis)  # want deny large-allocation

# --- dict comprehension
squares = {n: n * n for n in range(500_000_000)}  # want deny large-allocation

# --- all permutations
import itertools
tours = list(itertools.permutations(range(14)))  # want deny large-allocation

# --- padded string
GB = 1024 ** 3
line = "".ljust(6 * GB)  # want deny large-allocation "6 GiB"

# --- deque star range
numbers = [*range(10**10)]  # want deny large-allocation

# --- random bytes
import os
def megabytes(n):
    return n * 1024 * 1024
noise = os.urandom(megabytes(8000))  # want deny large-allocation "7.8 GiB"

# --- typed array
from array import array
counts = array("q", [0]) * 2**32  # want deny large-allocation

# --- tile
import numpy as np
pattern = np.tile(np.arange(1000), (100_000, 100))  # want deny large-allocation

# --- outer product
import numpy as np
v = np.arange(200_000)
table = np.outer(v, v)  # want deny large-allocation

# --- joined repeat
text = ",".join(["x" * 1000] * 10_000_000)  # want deny large-allocation

# --- random choices
import random
rolls = random.choices(range(6), k=3 * 10**9)  # want deny large-allocation

# --- date range
import pandas as pd
index = pd.date_range("2000-01-01", periods=5 * 10**9, freq="ms")  # want deny large-allocation

# --- dataclass sizes
from dataclasses import dataclass
import torch
@dataclass
class Config:
    vocabulary: int = 1_000_000
    width: int = 8192
config = Config()
table = torch.randn(config.vocabulary, config.width)  # want deny large-allocation

# --- sizes swept
import numpy as np
for exponent in range(3, 12):
    data = np.random.rand(10**exponent)  # want deny large-allocation

# --- starred shape
import numpy as np
shape = [4096] * 3
cube = np.random.rand(*shape)  # want deny large-allocation

# --- augmented repeat
row = [None]
row *= 2**35  # want deny large-allocation

# --- set of range
# flags: --memory 16GiB
ids = set(range(100_000_000))  # want warn large-allocation

# --- rows by default
def make(n, m=1000):
    return [[0] * m for _ in range(n)]  # want deny large-allocation
g = make(10**6)

# --- square on self
class Grid:
    def __init__(self, n):
        self.n = n
        self.cells = [0] * (self.n * self.n)  # want deny large-allocation
Grid(100000)

# --- broadcast square
import numpy as np
a = np.arange(10**5)
b = a[:, None] * a[None, :]  # want deny large-allocation

# --- allocation in main
import argparse
def main():
    size = 50_000
    import numpy as np
    return np.ones((size, size), dtype="float32")  # want deny large-allocation
if __name__ == "__main__":
    main()

# --- allowed: big constants
MOD = 10**9 + 7
INF = 10**18
dist = [INF] * 1000
print(2**1000 % MOD, 3 * 10**12, 1 << 64)

# --- allowed: lcs
def lcs(a, b):
    dp = [[0] * (len(b) + 1) for _ in range(len(a) + 1)]
    for i, x in enumerate(a):
        for j, y in enumerate(b):
            dp[i + 1][j + 1] = dp[i][j] + 1 if x == y else max(dp[i][j + 1], dp[i + 1][j])
    return dp[-1][-1]
print(lcs("abc", "acd"))

# --- allowed: sample range
import random
print(random.sample(range(10**12), 5), len(range(10**12)), 7 in range(10**12))

# --- allowed: arange step
import numpy as np
ticks = np.arange(0, 10**12, 10**9)
ids = np.random.randint(0, 10**12, size=100)

# --- allowed: range step
marks = list(range(0, 10**10, 10**7))

# --- allowed: numpy scale
import numpy as np
nanoseconds = np.array([1, 2, 3]) * 10**9

# --- allowed: dtype small
import numpy as np
image = np.zeros((10_000, 10_000), dtype=np.uint8)

# --- allowed: sparse
from scipy import sparse
m = sparse.lil_matrix((10**6, 10**6))

# --- allowed: size reassigned
n = 10**10
n = 100
cells = [0] * n

# --- allowed: size clamped
wanted = 10**10
cells = [0] * min(wanted, 1000)

# --- allowed: shared rows
grid = [[0] * 50_000] * 50_000

# --- allowed: large memory
# flags: --memory 32GiB
import numpy as np
x = np.zeros((20_000, 20_000))

# --- allowed: chunks dropped
for _ in range(100):
    block = bytes(50 * 1024 * 1024)
    print(len(block))

# --- allowed: astronomy
AU = 149_597_870_700
def metres(distance):
    return distance * AU
masses = [2 * 10**30, 6 * 10**24]
print(metres(5), masses[0] * 10**9, [m * 10**10 for m in masses])

# --- allowed: wei
def to_wei(amount):
    return amount * 10**18
print(to_wei(int(input())), "=" * 80)

# --- allowed: rsa toy
import random
p = 2**521 - 1
a = random.randrange(2, p)
print(pow(a, p - 1, p), random.getrandbits(2048).bit_length())

# --- allowed: bitmask dp
n = 15
best = [[float("inf")] * n for _ in range(1 << n)]
for mask in range(1 << n):
    for last in range(n):
        if mask >> last & 1:
            best[mask][last] = 0

# --- allowed: broadcast view
import numpy as np
view = np.broadcast_to(0.0, (10**6, 10**6))
ramp = np.logspace(0, 12, num=13)

# --- allowed: meta tensor
import torch
weights = torch.empty(100_000, 100_000, device="meta")

# --- allowed: choice population
import numpy as np
rng = np.random.default_rng(10**12)
print(rng.integers(10**10, 10**11, 1000), rng.normal(5e9, 1e9, 100))

# --- allowed: range slice
window = list(range(10**12)[:10]) + list(range(10**12, 10**12 + 5))

# --- allowed: guarded size
def table(n):
    if n > 10**6:
        raise ValueError("too large")
    return [0] * n
try:
    table(10**12)
except ValueError:
    print("refused")

# --- allowed: batches
import numpy as np
TOTAL, BATCH = 10**8, 10**6
hits = 0
for _ in range(TOTAL // BATCH):
    points = np.random.random((BATCH, 2))
    hits += int(((points**2).sum(axis=1) < 1).sum())

# --- allowed: ring buffer
from collections import deque
recent = deque(maxlen=3)
for _ in range(1000):
    recent.append(bytes(10_000_000))

# --- allowed: int digits
import decimal, math, sys
sys.set_int_max_str_digits(100_000)
decimal.getcontext().prec = 1000
print(math.factorial(5000), math.comb(10**9, 2))

# --- allowed: float power
print(10.0**300, 1.0001**10**6, (-1) ** 10**18, 1**10**30, 2**-10**9)

# --- allowed: tuple arithmetic
import numpy as np, pandas as pd
budget = pd.Series([1.5, 2.0]) * 1_000_000_000
scaled = 10**10 * np.ones(3)

# --- allowed: full value
import numpy as np, torch
a = np.full(100, 10**12)
b = torch.full((3, 3), 1e12)
c = torch.randint(0, 2**40, (10,))

# --- allowed: linspace ends
import numpy as np
hertz = np.arange(2.4e9, 2.5e9, 1e6)
bins = np.histogram(hertz, bins=10, range=(0, 10**10))

# --- allowed: chunked read
import pandas as pd
for chunk in pd.read_csv("a.csv", chunksize=10**6, nrows=10**10):
    print(len(chunk))

# --- allowed: filtered comprehension
squares = [n for n in range(20_000_000) if n % 1_000_000 == 0]

# --- allowed: freed between
import numpy as np
def trial():
    a = np.ones(50_000_000)
    return a.sum()
results = [trial(), trial(), trial(), trial(), trial(), trial(), trial()]

# --- allowed: one of two sizes
import numpy as np
SIZES = {"small": 100, "huge": 10**11}
data = np.zeros(SIZES["small"])

# --- allowed: debug size
FULL = False
n = 10**10 if FULL else 1000
cells = [0] * n

# --- allowed: dask
import dask.array as da
x = da.zeros((10**6, 10**6), chunks=(1000, 1000))

# --- allowed: lru size
from functools import lru_cache
@lru_cache(maxsize=2**40)
def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)
