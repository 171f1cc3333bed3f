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
