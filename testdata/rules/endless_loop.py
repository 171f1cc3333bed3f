# --- spin sleep
import time
while 1:  # want deny endless-loop
    print("tick")
    time.sleep(1)

# --- inner break only
while True:  # want deny endless-loop
    for i in range(3):
        if i == 1:
            break

# --- count forever
import itertools
total = 0
for i in itertools.count():  # want deny endless-loop
    total += i

# --- flag never changes
running = True
seen = []
while running:  # want deny endless-loop
    seen.append(0)

# --- forgot increment
i = 0
total = 0
while i < 10:  # want deny endless-loop
    total += i

# --- unknown call loop
from worker import poll
while True:  # want warn endless-loop
    poll()

# --- cycle spinner
import itertools, sys, time
for frame in itertools.cycle("|/-\\"):  # want deny endless-loop
    sys.stdout.write(frame)
    time.sleep(0.1)

# --- wrong counter
def total(n=10):
    i, j = 0, 0
    while i < 10:  # want deny endless-loop
        j += 1
    return j
total()

# --- allowed: menu
import sys
while True:
    choice = input("> ")
    if choice == "q":
        sys.exit(0)
    print(choice)

# --- allowed: until eof
try:
    while True:
        print(input().upper())
except EOFError:
    pass

# --- allowed: stop iteration
it = iter([1, 2, 3])
try:
    while True:
        print(next(it))
except StopIteration:
    print("done")

# --- allowed: retry return
def ask():
    while True:
        try:
            return int(input())
        except ValueError:
            print("again")

# --- allowed: exit in helper
import sys
def finish():
    sys.exit(0)
n = 0
while True:
    n += 1
    if n > 5:
        finish()

# --- allowed: flag changes
done = False
n = 0
while not done:
    n += 1
    done = n > 10

# --- allowed: flag global
running = True
def stop():
    global running
    running = False
while running:
    stop()

# --- allowed: flag self
class Game:
    def __init__(self):
        self.running = True
    def step(self):
        self.running = False
    def play(self):
        while self.running:
            self.step()
Game().play()

# --- allowed: bfs
from collections import deque
graph = {0: [1], 1: []}
todo = deque([0])
seen = {0}
while todo:
    for nxt in graph[todo.popleft()]:
        if nxt not in seen:
            seen.add(nxt)
            todo.append(nxt)

# --- allowed: heap drain
import heapq
heap = [3, 1, 2]
heapq.heapify(heap)
while heap:
    print(heapq.heappop(heap))

# --- allowed: grow until
fib = [0, 1]
while len(fib) < 20:
    fib.append(fib[-1] + fib[-2])

# --- allowed: binary search
lo, hi = 0, 10**18
while lo < hi:
    mid = (lo + hi) // 2
    if mid * mid < 10**30:
        lo = mid + 1
    else:
        hi = mid

# --- allowed: count break
from itertools import count
for n in count(1):
    if n * n > 500:
        break

# --- allowed: cycle zip
from itertools import cycle, islice, count
for name, colour in zip("abc", cycle(["r", "g"])):
    print(name, colour)
print(list(islice(count(), 5)))

# --- allowed: read chunks
import hashlib
h = hashlib.sha256()
with open("a.bin", "rb") as f:
    while chunk := f.read(1 << 20):
        h.update(chunk)

# --- allowed: raise exit
tries = 0
while True:
    tries += 1
    if tries > 3:
        raise RuntimeError("gave up")

# --- allowed: newton
def root(a):
    x, error = a, 1.0
    while error > 1e-12:
        new = (x + a / x) / 2
        error, x = abs(new - x), new
    return x
print(root(2.0))

# --- allowed: union find
parent = list(range(10))
def find(x):
    while parent[x] != x:
        parent[x] = parent[parent[x]]
        x = parent[x]
    return x
print(find(3))

# --- allowed: alias drain
stack = [1, 2, 3]
take = stack.pop
while stack:
    print(take())

# --- allowed: helper drains
jobs = ["a", "b"]
def step():
    print(jobs.pop())
while jobs:
    step()

# --- allowed: state dict
state = {"over": False, "turn": 0}
def play(s):
    s["turn"] += 1
    s["over"] = s["turn"] > 8
while not state["over"]:
    play(state)

# --- allowed: inner else break
n = 10
while True:
    n += 1
    for d in range(2, n):
        if n % d == 0:
            break
    else:
        break

# --- allowed: quit builtin
while True:
    if input() == "bye":
        quit()

# --- allowed: iter sentinel
import functools, sys
for block in iter(functools.partial(sys.stdin.read, 1024), ""):
    print(len(block))

# --- allowed: prime stream
import itertools
def primes():
    found = []
    for n in itertools.count(2):
        if all(n % p for p in found):
            found.append(n)
            yield n
print(list(itertools.takewhile(lambda p: p < 100, primes())))
