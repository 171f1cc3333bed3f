# --- string doubling
s = "ab"
for _ in range(50):
    s += s  # want deny exponential-growth "2 PiB"

# --- list doubling unknown
items = [1]
for _ in range(int(input())):
    items.extend(items)  # want warn exponential-growth

# --- fstring laughs
text = "lol"
for level in range(40):
    text = f"{text}{text}"  # want deny exponential-growth

# --- array doubling
import numpy as np
samples = np.ones(1000)
for _ in range(32):
    samples = np.concatenate((samples, samples))  # want deny exponential-growth

# --- doubling attribute
class Tape:
    def __init__(self):
        self.cells = [0]
        for _ in range(40):
            self.cells = self.cells + self.cells  # want deny exponential-growth
Tape()

# --- dragon curve
turns = "R"
for _ in range(45):
    turns = turns + "R" + turns[::-1]  # want deny exponential-growth

# --- times two
blob = b"x"
n = 0
while n < 64:
    blob *= 2  # want deny exponential-growth
    n += 1

# --- allowed: backoff
delay = 1
for _ in range(60):
    delay *= 2
    delay += delay

# --- allowed: concat linear
import glob, pandas as pd
all_rows = pd.DataFrame()
for name in glob.glob("*.csv"):
    all_rows = pd.concat([all_rows, pd.read_csv(name)])

# --- allowed: string build
out = ""
for word in input().split():
    out = out + word + " "

# --- allowed: modpow
def power(base, e, m):
    result = 1
    while e:
        if e & 1:
            result = result * base % m
        base = base * base % m
        e >>= 1
    return result

# --- allowed: small doubling
s = "ab"
for _ in range(3):
    s = s + s

# --- allowed: array sum self
import numpy as np
x = np.ones(4)
for _ in range(60):
    x = x + x

# --- allowed: rotation check
for word in ["abc", "de"] * 50:
    word = word + word
    print(word)

# --- allowed: double then trim
key = "abc"
for _ in range(100):
    key = (key + key)[:64]

# --- allowed: double to length
pad = "ab"
while len(pad) < 1000:
    pad += pad

# --- allowed: gray code
codes = [0]
for bit in range(8):
    codes = codes + [c | 1 << bit for c in reversed(codes)]

# --- allowed: rotate list
deck = list(range(52))
for _ in range(100):
    deck = deck[1:] + deck[:1]

# --- allowed: riffle
text = "abcdefgh"
for _ in range(64):
    text = text[::2] + text[1::2]

# --- allowed: frame partition
import pandas as pd
df = pd.read_csv("a.csv")
for column in ["a", "b", "c"]:
    df = pd.concat([df[df[column] > 0], df[df[column] <= 0]])

# --- allowed: capacity growth
class Vector:
    def __init__(self):
        self.slots, self.size = [None], 0
    def extend(self, items):
        for item in items:
            if self.size == len(self.slots):
                self.slots = self.slots * 2
            self.slots[self.size] = item
            self.size += 1

# --- allowed: squaring numbers
def power(b, e):
    r = 1
    while e:
        if e & 1: r *= b
        b *= b
        e >>= 1
    return r
x = 1
for _ in range(100): x *= 2
print(power(3, 1000))
