"""Syntax of Python 3.8. These fixtures are parsed and compared, never run."""
from __future__ import annotations
import a, b.c.d as e, f . g
from . import h
from ...i.j import (k, l as m,)
from .... import *

numbers = 0, 00, 0_0, 1_000, 0xFF_ff, 0X_1, 0o17, 0b1_0, 1., .5, 1e5, 1.E-5_0, 09.5, 09j, 1e999, 1_0.0_1J, 1 .real, 1..real
huge = 123456789012345678901234567890, 0o7777777777777777777777777, 0xffffffffffffffffff
touching = 1if a else 2, 1or 2, 0xfor a, 1and 2, [1for a in b], 1in a, 1is a
texts = '', "", '''''', 'a' "b", u'a', R'\n\'', '\\', "'", '''a''b'c''', """a\
b""", 'a\
b', r'a\
b'
escapes = '\a\b\f\n\r\t\v\0\18\101\777\x41\u00e9\U0001F600\ud800\q\ '
names = '\N{DIGIT ONE}\N{latin small letter a}\N{LF}\N{BYTE ORDER MARK}\N{HANGUL SYLLABLE GAG}\N{CJK UNIFIED IDEOGRAPH-4E00}'
data = b'', B'a' b"b", rb'\x', Br'\n', b'\xff\777\u0041\N{DASH}'
formatted = f'', f'a', f'{a}', F'{a!r:>{b}.{c}}', f'{a=}', f'{a = !s:x}', f'{{{a}}}', 'a' f'{b}' 'c' f'd', rf'\{a}\n', f'{a:}'
more = f'{a!=b}{a==b}{a>=b}{(a:=1)}{a:=1}{(lambda: 1)}{ {1: 2}[1] }{a,b}{"x"}', f'\N{DIGIT ONE}{a}\\N{b}', f'''{a
+ b}''', f'{a:{{b}}}'
é = ｅｖａｌ = µ = 变量 = ﬁ = a·b = ｉｆ = None, True, False, ...

a = b = c, = [d, (e, *f)] = g.h = i[0] = *j, k
a += 1; a -= 1; a *= 1; a /= 1; a //= 1; a %= 1; a @= 1; a **= 1; a <<= 1; a >>= 1; a &= 1; a |= 1; a ^= 1, 2;
a: int
(a): int = 1
a.b: int = 1, 2
a[0]: int
del a, (b), [c, d.e], (f[0], g), ()
global a, b
assert a
assert a, b

a or b or c and d and not e, not not a == b
a < b <= c > d >= e == f != g in h not in i is j is not k
a | b ^ c & d << e >> f + g - h * i / j // k % l @ m
-a ** -b ** +c, ~a * b, (a + b) * c, ((a)).b, (a)(b), (a or b) or c
a if b else c if d else lambda: e
lambda: 0, lambda a, b=1, /, c=2, *d, e, f=3, **g: 0, lambda *, a: 0, lambda *a,: 0, lambda a, /: (yield)
a[1], a[:], a[::], a[1:2:3], a[1:, :2, ...], a[1,], a[(1, 2)], a[b][c].d, a[lambda: 1:2]
f(), f(a,), f(a, *b, c, d=1, *e, **g, h=2), f(a for a in b), f((a for a in b), c), f(a := 1), f(*a or b, **c or d)
(), (a,), (*a, b), [], [a,], [*a, b], {a}, {*a, b,}, {}, {a: b, **c, d: e,}, {**a}, (a := 1), [a := 1, b]
[a for a, (b, c) in d if e if f for g in h or i], {a for a, in b}, {a: b for *a, b in c}, (a for a.b in c)

if a: b; c;
elif d:
	e
elif (f := g):
    pass
else:
    if h:
        pass

    # a comment at any depth
  # and another
while a:
    break
else:
    pass
for a, in b, c: continue
else: pass
try:
    raise
except A:
    raise B from c
except (A, B) as e:
    raise B
except:
    pass
else:
    pass
finally:
    pass
try: pass
finally: pass
with a, b as c, d as (e, f), g as h.i: pass
with (a): pass
with (a) as b, (c): pass
with (a, b) as c: pass
with (a).b, (): pass
with (a := b): pass
with (a for a in b): pass


@a
@b.c(d)
def f(a, b: int = 1, /, c=2, *d: int, e, f: int = 3, **g: int,) -> int:
    x = yield
    x = yield a, *b
    x += yield from a
    with (yield): pass
    def g():
        nonlocal x
        return
    return *a, b


@a
async def f(*, a):
    await a.b() ** -await c
    async for a in b: pass
    async with a as b, c: pass
    return [a async for a in b]


@a
class A(B, *c, metaclass=D, **e):
    __private = 1
class B: pass
class C(): pass

match = case = type = lazy = _ = print = 1
match(a), match[a], match - a, match * a, type(a), lazy.a
match[a]: int
match: int = 1
a = 1 + \
    2
a = [  # a comment
    1,

  2]
if a:
    \
    b

if a:
    b + c
last = "no newline"