# --- allowed: groupby
import pandas as pd
df = pd.read_csv("sales.csv", parse_dates=["date"])
df = df.query("amount > 0").eval("net = amount - tax")
df.groupby(df.date.dt.month).net.sum().to_csv("out/monthly.csv")

# --- allowed: plot
import matplotlib
matplotlib.use("Agg")
import matplotlib.pyplot as plt, numpy as np
x = np.linspace(0, 1e10, 500)
plt.plot(x, np.sin(x))
plt.savefig("/tmp/plot.png", dpi=150)

# --- allowed: sklearn
from sklearn.datasets import load_iris
from sklearn.ensemble import RandomForestClassifier
X, y = load_iris(return_X_y=True)
print(RandomForestClassifier(n_estimators=1000).fit(X, y).score(X, y))

# --- allowed: argparse
import argparse, pathlib, sys
def main():
    p = argparse.ArgumentParser()
    p.add_argument("path", type=pathlib.Path)
    p.add_argument("--exec", action="store_true")
    args = p.parse_args()
    print(args.exec, len(args.path.read_text().split()))
    return 0
if __name__ == "__main__":
    sys.exit(main())

# --- allowed: os star
from os.path import *
print(join("a", "b"), exists("/etc/hosts"))

# --- allowed: walk sizes
import os
total = 0
for folder, _, names in os.walk("."):
    total += sum(os.path.getsize(os.path.join(folder, n)) for n in names)

# --- allowed: dataclass
from __future__ import annotations
from dataclasses import dataclass, field, asdict
from enum import Enum
class Kind(Enum):
    EXEC = "exec"
@dataclass(slots=True)
class Job:
    system: str
    kinds: list[Kind] = field(default_factory=list)
print(asdict(Job("a")))

# --- allowed: unittest
import unittest
from unittest import mock
class T(unittest.TestCase):
    @mock.patch("os.getcwd", return_value="/x")
    def test(self, m):
        self.assertEqual(m(), "/x")
unittest.main()

# --- allowed: zip
import zipfile, pathlib
with zipfile.ZipFile("out.zip", "w") as z:
    for p in pathlib.Path("docs").rglob("*"):
        z.write(p)

# --- allowed: operator table
import operator
OPS = {"+": operator.add, "*": operator.mul}
rows = sorted([(1, 2)], key=operator.itemgetter(1))
print(OPS[input()](1, 2))

# --- allowed: format locals
def greet(name):
    return "hello {name}".format(**locals())

# --- allowed: fast input
import sys
input = sys.stdin.readline
n = int(input())
a = [0] * (n + 1)
for i in range(n):
    a[i] = int(input())

# --- allowed: sympy
import sympy as sp
x = sp.symbols("x")
print(sp.integrate(sp.sin(x), x).evalf(subs={x: 1}))

# --- allowed: torch train
import torch
net = torch.nn.Linear(784, 10)
for epoch in range(10):
    loss = net(torch.randn(64, 784)).sum()
    loss.backward()
net.eval()
