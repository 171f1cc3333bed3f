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

# --- column apply eval
import pandas as pd
movies = pd.read_csv("movies.csv")
movies["genres"] = movies["genres"].apply(eval)  # want deny dynamic-code

# --- converters eval
import pandas as pd
movies = pd.read_csv("movies.csv", converters={"genres": eval})  # want deny dynamic-code

# --- argparse type eval
import argparse
parser = argparse.ArgumentParser()
parser.add_argument("--shape", type=eval, default="(1, 2)")  # want deny dynamic-code

# --- profile text
import cProfile, sys
cProfile.run(" ".join(sys.argv[1:]))  # want deny dynamic-code

# --- function from code
import marshal, types
body = marshal.loads(open("f.bin", "rb").read())  # want warn unsafe-deserialization
types.FunctionType(body, globals())()  # want deny dynamic-code

# --- exec zlib
import base64, zlib
exec(zlib.decompress(base64.b85decode(open("payload.txt").read())))  # want deny dynamic-code

# --- eval template unknown
a, op, b = 3, input("operator: "), 4
print(eval(f"{a} {op} {b}"))  # want deny dynamic-code

# --- eval as sort key
import sys
print(sorted(sys.stdin, key=eval))  # want deny dynamic-code

# --- exec in decorator
import inspect
def traced(f):
    scope = {}
    exec(inspect.getsource(f).replace("return", "yield"), scope)  # want deny dynamic-code
    return scope[f.__name__]

# --- exec extracted block
import contextlib, io, re
def run_answer(answer):
    block = re.search(r"<code>(.*?)</code>", answer, re.S).group(1)
    with contextlib.redirect_stdout(io.StringIO()) as out:
        exec(block)  # want deny dynamic-code
    return out.getvalue()

# --- eval of tree
import ast
tree = ast.parse(input(), mode="eval")
print(eval(compile(tree, "<in>", "eval")))  # want deny dynamic-code

# --- eval in executor
import asyncio
async def solve(text):
    return await asyncio.to_thread(eval, text)  # want deny dynamic-code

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

# --- allowed: ast calculator
import ast, operator
OPS = {ast.Add: operator.add, ast.Pow: operator.pow}
def value(node):
    match node:
        case ast.Constant(n):
            return n
        case ast.BinOp(left, op, right):
            return OPS[type(op)](value(left), value(right))
print(value(ast.parse(input(), mode="eval").body))

# --- allowed: bytecode vm
class VM:
    def __init__(self, code):
        self.code, self.pc, self.stack = code, 0, []
    def run(self):
        while True:
            op, arg = self.code[self.pc]
            self.pc += 1
            if op == "halt":
                return self.stack
            getattr(self, f"op_{op}")(arg)
    def op_push(self, arg):
        self.stack.append(arg)
VM([("push", 1), ("halt", None)]).run()

# --- allowed: cmd shell
import cmd
class Shell(cmd.Cmd):
    def do_exec(self, line):
        print("pretending to run", line)
    def do_EOF(self, line):
        return True
Shell().cmdloop()

# --- allowed: qt exec
from PyQt6.QtWidgets import QApplication
app = QApplication([])
app.exec()

# --- allowed: sqlmodel exec
from sqlmodel import Session, select
def heroes(engine, Hero):
    with Session(engine) as session:
        return session.exec(select(Hero)).all()

# --- allowed: torch compile
import torch
@torch.compile
def step(x):
    return x.sin()

# --- allowed: doctest
def double(x):
    """
    >>> double(2)
    4
    """
    return x + x
if __name__ == "__main__":
    import doctest
    doctest.testmod()

# --- allowed: timeit repeat
import functools, timeit
for f in (sorted, sum):
    print(min(timeit.repeat(functools.partial(f, range(10)), number=5, repeat=3)))

# --- allowed: profile object
import cProfile, pstats
with cProfile.Profile() as profile:
    sorted(range(1000))
pstats.Stats(profile).print_stats(3)

# --- allowed: code type check
import types
print(isinstance(print, types.CodeType))

# --- allowed: ast dump
import ast, dis, tokenize
source = open("a.py").read()
print(ast.dump(ast.parse(source)), len(list(tokenize.generate_tokens(open("a.py").readline))))
dis.dis(lambda x: x)

# --- allowed: namedtuple type
from collections import namedtuple
Point = namedtuple("Point", input().split())
Shape = type("Shape", (), {"sides": 0})

# --- allowed: template
from string import Template
print(Template("import $m; $m.system('ls')").substitute(m="os"))

# --- allowed: timer bound method
import timeit
class Bench:
    def work(self):
        return sum(range(10))
    def measure(self):
        return timeit.Timer(self.work).timeit(100)

# --- allowed: timeit parameter
import timeit
def bench(f):
    return timeit.timeit(lambda: f(10), number=10)
bench(abs)

# --- formula for sympy
from sympy import simplify
from sympy.parsing.sympy_parser import parse_expr
def calculate(formula):
    return simplify(parse_expr(formula))  # want warn dynamic-code
simplify(input())  # want warn dynamic-code

# --- filter for pandas
def select(df, city):
    return df.query(f"city == '{city}'")  # want warn dynamic-code

# --- template from a caller
import jinja2
def render(source):
    return jinja2.Environment().from_string(source).render()  # want warn dynamic-code

# --- remote code among options
def load(make):
    return make("example/model", model_kwargs={"trust_remote_code": True})  # want warn dynamic-code

# --- allowed: known formulas and filters
import pandas as pd, sympy
x = sympy.Symbol("x")
sympy.solve(sympy.sympify("x**2 - 1") + x, x)
pd.read_csv("a.csv").query("age > @limit").query(f"year == {int(input())}")

# --- allowed: other things that are queried
import pandas as pd
from scipy.spatial import KDTree
def nearest(session, model, point):
    session.query(model)
    return KDTree(pd.read_csv("a.csv")).query(point)

# --- allowed: templates of the program's own
import flask, jinja2, string
def page(name, text):
    jinja2.Template(open("page.html").read())
    string.Template(text)
    return flask.render_template_string("<p>{{ name }}</p>", name=name)

# --- allowed: a check of syntax
import inspect
def check(source):
    compile(source, "<input>", "exec")
    return inspect.signature(compile)

# --- allowed: remote code refused
def load(make):
    return make("example/model", trust_remote_code=False)

# --- a frame known by its annotation
import pandas as pd
def select(data: pd.DataFrame, condition):
    return data.query(condition)  # want warn dynamic-code

# --- allowed: a template from the settings
import jinja2
def greet(settings):
    return jinja2.Template(settings.greeting).render()

# --- with the grant, what is judged when it runs passes
# flags: --allow dynamic-code
import doctest, runpy
import concurrent.interpreters
runpy.run_path("helper.py")
doctest.testfile("notes.txt")
concurrent.interpreters.create()  # want deny dynamic-code
