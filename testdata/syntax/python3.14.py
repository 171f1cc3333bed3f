"""Syntax of Python 3.13 and 3.14."""
type A[T = int, *Ts = *B, **P = [int]] = T

try: pass
except A, B: pass
except A,: pass
try: pass
except* A, B: pass

t"", t"a{b!r:>{c}}d" T'{e = }', rt"\{a}", tR"{f'{a}'}"
f"{'#' = }", f"{a != b = }", rf"{a:\n}", f"{a:{b=}}", f"a{{", f"}}a", f"{{{a}}}", "" f"{a}" "", f"{a:\N{DIGIT ONE}x}"
f"{a # left out
= }"
f"{a}\
"
