"""Syntax of Python 3.15."""
lazy import a, b.c as d
lazy from . import e
lazy from f import (g, h)

[*a for a in b], {*a for a in b}, (*a for a in b), (*a or c for a in b), f(*a for a in b)
{**a for a in b}, {**a if c else d for a in b}

match a:
    case +1 | +1 + 2j: pass

# Unicode 16 and 17 added characters whose normal form is ASCII.
a𜳱 = ꟱ = "\N{FINGERPRINT}\N{EGYPTIAN HIEROGLYPH-13460}\N{TANGUT IDEOGRAPH-17000}"
