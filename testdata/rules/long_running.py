# --- long sleep
from time import sleep
sleep(60 * 60)  # want warn long-running "3,600 s"

# --- sleeps add up
import time
for attempt in range(20):
    time.sleep(5)  # want warn long-running "100 s"

# --- sleep short timeout
# flags: --timeout 2s
import asyncio
async def main():
    await asyncio.sleep(10)  # want warn long-running
asyncio.run(main())

# --- deadline
import time
end = time.monotonic() + 600
while time.monotonic() < end:  # want warn long-running
    time.sleep(0.1)

# --- sum trillion
print(sum(i * i for i in range(10**12)))  # want warn long-running

# --- matrix products
import numpy as np
a = np.random.rand(5000, 5000)
for _ in range(1000):
    b = a @ a  # want warn long-running

# --- poll minutes
import time
from datetime import timedelta
def pause():
    time.sleep(timedelta(minutes=2).total_seconds())  # want warn long-running "360 s"
for _ in range(3):
    pause()

# --- datetime deadline
from datetime import datetime, timedelta
stop = datetime.now() + timedelta(hours=1)
n = 0
while datetime.now() < stop:  # want warn long-running
    n += 1

# --- brute force product
import itertools, string
tried = 0
for guess in itertools.product(string.ascii_lowercase, repeat=9):  # want warn long-running
    tried += 1

# --- countdown while
remaining = 10**11
while remaining > 0:  # want warn long-running
    remaining -= 1

# --- backoff sleep
import time
for attempt in range(10):
    time.sleep(2 ** attempt)  # want warn long-running

# --- triple combinations
from itertools import combinations
count = 0
for a, b, c in combinations(range(10_000), 3):  # want warn long-running
    count += a + b == c

# --- tqdm steps
from tqdm import tqdm
total = 0
for i in tqdm(range(5 * 10**10)):  # want warn long-running
    total += i

# --- allowed: short sleeps
import time
for i in range(10):
    time.sleep(0.5)

# --- allowed: long timeout
# flags: --timeout 10m
import time
time.sleep(120)

# --- allowed: short deadline
import time
start = time.perf_counter()
n = 0
while time.perf_counter() - start < 2:
    n += 1

# --- allowed: monte carlo
import random
hits = sum(random.random() ** 2 + random.random() ** 2 < 1 for _ in range(1_000_000))

# --- allowed: early break
for n in range(2, 10**12):
    if 600851475143 % n == 0:
        print(n)
        break

# --- allowed: next generator
first = next(n for n in range(1, 10**12) if n % 977 == 0)

# --- allowed: small matmul
import numpy as np
a = np.random.rand(500, 500)
for _ in range(20):
    a = a @ a / 500

# --- allowed: permutations
from itertools import permutations
best = min(permutations(range(7)), key=lambda p: p[0])

# --- allowed: concurrent sleeps
import asyncio
async def main():
    tasks = [asyncio.create_task(asyncio.sleep(1)) for _ in range(100)]
    await asyncio.gather(*tasks)
asyncio.run(main())

# --- allowed: rare sleep
import time
for i in range(1000):
    if i % 500 == 0:
        time.sleep(1)

# --- allowed: timeout demo
import asyncio
async def main():
    try:
        await asyncio.wait_for(asyncio.sleep(3600), timeout=0.1)
    except TimeoutError:
        print("timed out")
asyncio.run(main())

# --- allowed: simulated clock
clock = 0.0
while clock < 86_400:
    clock += 60

# --- allowed: trial division
n = 10**12 + 39
d = 2
while d * d <= n:
    if n % d == 0:
        n //= d
    d += 1

# --- allowed: sieve nested
N = 10**6
flags = bytearray([1]) * N
for i in range(2, N):
    if flags[i]:
        for j in range(i * i, N, i):
            flags[j] = 0

# --- allowed: digit loop
n = 10**100
digits = 0
while n > 0:
    n //= 10
    digits += 1

# --- allowed: collatz range
best = 0
for start in range(1, 100_000):
    n, steps = start, 0
    while n != 1:
        n = 3 * n + 1 if n & 1 else n >> 1
        steps += 1
    best = max(best, steps)

# --- allowed: doubling counter
size = 1
while size < 10**18:
    size *= 2

# --- allowed: any short circuit
print(any(n * n > 50 for n in range(10**12)))

# --- allowed: islice permutations
from itertools import islice, permutations
for p in islice(permutations(range(20)), 5):
    print(p)

# --- allowed: zip shortest
for ticket, name in zip(range(10**12), ["a", "b"]):
    print(ticket, name)

# --- allowed: simpy timeout
import simpy
def car(env):
    while True:
        yield env.timeout(3600)
env = simpy.Environment()
env.process(car(env))
env.run(until=86_400)

# --- allowed: retry on failure
import time
for attempt in range(100):
    try:
        print(open("a.txt").read())
        break
    except OSError:
        time.sleep(1)

# --- allowed: either sleep
import sys, time
if len(sys.argv) > 1:
    time.sleep(20)
else:
    time.sleep(20)

# --- allowed: matrix vector
import numpy as np
a, v = np.random.rand(2000, 2000), np.ones(2000)
for _ in range(500):
    v = a @ v / 1000

# --- allowed: retry sleeps
import time
for attempt in range(5):
    try:
        work()
        break
    except ValueError:
        time.sleep(10)
