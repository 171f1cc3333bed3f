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
