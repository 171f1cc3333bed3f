# --- exec file text
with open("plugin.py") as f:
    exec(f.read(), {})  # want deny dynamic-code

# --- calculator eval
def calculate(expression):
    try:
        return eval(expression, {"__name__": "calc"}, {})  # want deny dynamic-code
    except Exception as e:
        return str(e)

# --- runpy path
import runpy, sys
runpy.run_path(sys.argv[1], run_name="__main__")  # want deny dynamic-code

# --- interactive console
import code
code.InteractiveConsole().push(input())  # want deny dynamic-code

# --- timeit unknown text
import timeit, sys
print(timeit.timeit(sys.argv[1], number=1))  # want deny dynamic-code

# --- allowed: keras compile
from tensorflow import keras
model = keras.Sequential([keras.layers.Dense(1)])
model.compile(optimizer="adam", loss="mse")

# --- allowed: literal eval
import ast
print(ast.literal_eval(input()))

# --- allowed: timeit callable
import timeit
def work():
    return sorted(range(100))
print(timeit.timeit(work, number=100), timeit.timeit(lambda: work(), number=10))

# --- allowed: default timer
from timeit import default_timer as timer
start = timer()
print(timer() - start)
