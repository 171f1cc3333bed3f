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

# --- datetime deadline
from datetime import datetime, timedelta
stop = datetime.now() + timedelta(hours=1)
n = 0
while datetime.now() < stop:  # want warn long-running
    n += 1

# --- countdown while
remaining = 10**11
while remaining > 0:  # want warn long-running
    remaining -= 1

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

# --- allowed: rare sleep
import time
for i in range(1000):
    if i % 500 == 0:
        time.sleep(1)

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
