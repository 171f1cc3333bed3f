"""Syntax of Python 3.9 and 3.10."""
@a[0].b or c
def f(): pass

with (a as b, c as d,): pass
with (a, b): pass
with (
    a as b
): pass
with (lambda a, *b: 1): pass
with (*a, b): pass
for a in *b, *c: pass
a[b := 1], {a := 1, b}

match a:
    case 1 | -1 | 1.5 | 1j | -1 + 2j | 1 - 2j: pass
    case "a" "b" | b"c" | None | True | False: pass
    case a.b | a.b.c if c: pass
    case (a as b) as c: pass
    case () | [] | (1,) | [1] | (1): pass
    case [a, *b] | (*b, a): pass
    case a, *_, b,: pass
    case {} | {1: _, a.b: _, None: _, "c": _,}: pass
    case {"a": b, **rest}: pass
    case A() | a.B(1, c=2,) | A(_=1):
        pass
    case case if (match := 1): pass
    case _:
        match match, *case:
            case match: pass
match (a):
    case _: pass
match -a:
    case _: pass
match [a]:
    case _: pass
