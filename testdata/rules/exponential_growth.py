# --- string doubling
s = "ab"
for _ in range(50):
    s += s  # want deny exponential-growth "2 PiB"

# --- list doubling unknown
items = [1]
for _ in range(int(input())):
    items.extend(items)  # want warn exponential-growth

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
