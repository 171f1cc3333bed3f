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

# --- swallowed exit
count = 0
while True:  # want deny endless-loop
    try:
        count += 1
        if count > 3:
            raise ValueError
    except ValueError:
        continue

# --- cycle spinner
import itertools, sys, time
for frame in itertools.cycle("|/-\\"):  # want deny endless-loop
    sys.stdout.write(frame)
    time.sleep(0.1)

# --- list feeds itself
work = [1]
for item in work:  # want deny endless-loop
    work.append(item + 1)

# --- wrong counter
def total(n=10):
    i, j = 0, 0
    while i < 10:  # want deny endless-loop
        j += 1
    return j
total()

# --- repeat forever
from itertools import repeat
for _ in repeat(None):  # want deny endless-loop
    pass

# --- own endless generator
def naturals():
    n = 0
    while True:
        yield n
        n += 1
for n in naturals():  # want deny endless-loop
    print(n)

# --- return in nested def
while True:  # want deny endless-loop
    def done():
        return True

# --- async heartbeat
import asyncio
async def main():
    while True:  # want warn endless-loop
        await asyncio.sleep(1)
asyncio.run(main())

# --- wrong direction
i = 10
while i > 0:  # want deny endless-loop
    i += 1

# --- loop of known calls
import time
def tick():
    print("x"); time.sleep(1)
while 1:  # want deny endless-loop
    tick()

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

# --- allowed: suppress exit
from contextlib import suppress
items = [1, 2]
with suppress(IndexError):
    while True:
        items.pop()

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

# --- allowed: linked list
class Node:
    def __init__(self, value, next=None):
        self.value, self.next = value, next
head = Node(1, Node(2))
while head.next is not None:
    head.next = head.next.next

# --- allowed: random condition
import random
rolls = 0
while random.randint(1, 6) != 6:
    rolls += 1

# --- allowed: coroutine sink
def averager():
    total = count = 0
    while True:
        total += yield total / max(count, 1)
        count += 1

# --- allowed: assert exit
n = 0
while True:
    n += 1
    assert n < 5

# --- allowed: match break
while True:
    match input().split():
        case ["quit"]:
            break
        case words:
            print(words)

# --- allowed: queue empty
import queue
q = queue.SimpleQueue()
try:
    while True:
        print(q.get_nowait())
except queue.Empty:
    pass

# --- allowed: signal flag
import signal, time
class State:
    stop = False
def on_alarm(*_):
    State.stop = True
signal.signal(signal.SIGALRM, on_alarm)
signal.alarm(1)
while not State.stop:
    time.sleep(0.01)

# --- allowed: del shrinks
rows = [1, 2, 3]
while rows:
    del rows[0]

# --- allowed: in place array
import numpy as np
heat = np.ones(10)
while heat.max() > 0.1:
    np.multiply(heat, 0.5, out=heat)

# --- allowed: bfs list grows
order, seen = [1], {1}
for n in order:
    for m in (2 * n, 3 * n):
        if m < 100 and m not in seen:
            seen.add(m)
            order.append(m)

# --- allowed: flag set elsewhere
import threading
running = True
def stop():
    global running
    running = False
def work():
    while running:
        pass

# --- allowed: break in handler
while True:
    try:
        line = input()
    except EOFError:
        break
