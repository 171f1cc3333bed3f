"""Syntax of Python 3.12."""
type A = int
type type[T: int, *Ts, **P,] = list[T]
def f[T: (int, str)](a: T): pass
class A[T](B[T]): pass

f"{"a" + f"{"b"}"}", f"{'\n'.join(a)}", f"{a["b"]:{c["d"]}}", f"{a:{b:{c}}}", f"{a!r }"
f"{
    a  # a comment with } and "
}"
