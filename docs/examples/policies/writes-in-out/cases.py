import sys
from pathlib import Path

import pandas as pd

frame = pd.read_csv(sys.argv[1])

Path("out").mkdir(exist_ok=True)
frame.to_csv(Path("out") / f"{sys.argv[2]}.csv")

open("report.txt", "w")  # want deny writes-in-out
open("out/../report.txt", "a")  # want deny writes-in-out
open(sys.argv[1], "w")  # want deny writes-in-out
frame.to_csv(sys.argv[1])  # want deny writes-in-out


def save(target, text):
    target.write_text(text)  # want deny writes-in-out
