"""Writes a file. With --dry-run, gate shows the change and keeps nothing."""

import csv

with open("squares.csv", "w", newline="") as file:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["n", "square"])
    writer.writerows((n, n * n) for n in range(1, 4))
