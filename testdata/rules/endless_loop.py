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
