"""A first program for gate: it reads its arguments, computes and prints."""

import statistics
import sys

name = sys.argv[1] if len(sys.argv) > 1 else "world"
squares = [n * n for n in range(1, 11)]
print(f"Hello, {name}!")
print(f"The mean of the first ten squares is {statistics.mean(squares)}.")
