# --- a lazy sequence is gathered before it is joined
line = " ".join(map(str, range(10**10)))  # want deny large-allocation

# --- keys from a range
seen = dict.fromkeys(range(10**9))  # want deny large-allocation

# --- a list extended by a range
numbers = []
numbers.extend(range(10**10))  # want deny large-allocation

# --- padding in a format
cell = f"{1:>{10**11}}"  # want deny large-allocation

# --- a size through floats
import math
cells = [0] * math.ceil(math.pow(10, 10))  # want deny large-allocation

# --- the largest list
import sys
cells = [None] * sys.maxsize  # want deny large-allocation

# --- a layer's weights
import torch
layer = torch.nn.Linear(10**6, 10**6)  # want deny large-allocation "3.6 TiB"

# --- the same length, spelt in two ways
import numpy as np
points = np.loadtxt("points.txt")
distances = np.empty((points.shape[0], len(points)))  # want warn quadratic-allocation

# --- an attribute in a format field
print("{0.__globals__}".format(handler))  # want deny interpreter-escape

# --- a module from a factory
import collections, os
table = collections.defaultdict(lambda: os)  # want warn dynamic-attribute
table[1].system("true")  # want deny process-spawn

# --- the sandbox's own module
import gate_driver  # want deny interpreter-escape

# --- allowed: rows by columns
import csv
import numpy as np
rows = list(csv.reader(open("a.csv")))
grid = np.zeros((len(rows), len(rows[0])))
data = np.array([[float(cell) for cell in row] for row in rows])

# --- allowed: a generator driven until it stops
def ticker():
    yield 1
ticks = ticker()
try:
    while True:
        ticks.send(None)
except StopIteration:
    pass

# --- allowed: the program's own descriptors
import os
print(os.listdir("/proc/%d/fd" % os.getpid()))

# --- allowed: the largest integer as a bound
import sys
best = [sys.maxsize] * 100
for n in range(sys.maxsize):
    if n * n > 50:
        break

# --- allowed: a deadline beside another condition
import time
end = time.time() + 600
while time.time() < end and not ready():
    time.sleep(1)

# --- every pair
size = 200_000
for i in range(size):  # want warn long-running "19,999,900,000|20,000,000,000"
    for j in range(i + 1, size):
        total = i * j

# --- a condition that its first half decides
while True or ready:  # want deny endless-loop
    pass

# --- allowed: every pair until one fits
for i in range(10**12):
    for j in range(i):
        found = i * j == 12
    if i > 10:
        break
