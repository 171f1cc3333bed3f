"""Print CPython's reading of source texts, in the normal form of the parser's tests.

Each line of input is a JSON object with a "path", a "text" or a text to "compile" (never to run).
Each line of output has "tree", which is null if CPython refuses, and "names".
"""

from __future__ import annotations

import ast
import io
import json
import struct
import sys
import tokenize
import warnings
from collections.abc import Iterator

# Older versions give unreliable positions inside an f-string.
PLACES_IN_FSTRINGS = sys.version_info >= (3, 14)
IGNORED_FIELDS = {"type_comment", "type_ignores", "kind", "str"}


def constant(value: object) -> str:
    if isinstance(value, str):
        return "str:" + value.encode("utf-8", "surrogatepass").hex()
    if isinstance(value, bytes):
        return "bytes:" + value.hex()
    if isinstance(value, float):
        return "float:" + struct.pack(">d", value).hex()
    if isinstance(value, complex):
        return "imaginary:" + struct.pack(">d", value.imag).hex()
    if isinstance(value, int) and not isinstance(value, bool):
        return f"int:{value:x}"
    return repr(value)


def merge_text(values: list[ast.expr]) -> list[ast.expr]:
    """Some versions leave an f-string's text in pieces, empty ones too."""
    merged: list[ast.expr] = []
    for value in values:
        last = merged[-1] if merged else None
        if not isinstance(value, ast.Constant) or not isinstance(value.value, str):
            merged.append(value)
        elif isinstance(last, ast.Constant) and isinstance(last.value, str):
            last.value += value.value
            last.end_lineno, last.end_col_offset = value.end_lineno, value.end_col_offset
        elif value.value:
            merged.append(value)
    return merged


def place(node: ast.AST) -> str:
    if not hasattr(node, "lineno"):
        return ""
    return "@{lineno}:{col_offset}-{end_lineno}:{end_col_offset}".format(**vars(node))


def dump(node: object, places: bool) -> str:
    """Empty and zero fields are left out, so that a version's new fields change nothing until used."""
    if isinstance(node, list):
        return "[" + " ".join(dump(item, places) for item in node) + "]"
    if not isinstance(node, ast.AST):
        return str(node)
    name = type(node).__name__
    if not node._fields and not hasattr(node, "lineno"):
        return name
    parts = [name + (place(node) if places else "")]
    spec = getattr(node, "format_spec", None)
    if isinstance(spec, ast.Constant):  # CPython drops the JoinedStr around a specification with \\N{...}
        vars(node)["format_spec"] = ast.copy_location(ast.JoinedStr([spec]), spec)
        spec.col_offset += len(":")
    if isinstance(node, ast.JoinedStr):
        node.values = merge_text(node.values)
        places = PLACES_IN_FSTRINGS
    for field, value in ast.iter_fields(node):
        if name in ("Constant", "MatchSingleton") and field == "value":
            parts.append(constant(value))
        elif value and value != -1 and field not in IGNORED_FIELDS:
            parts.append(f"{field}={dump(value, places)}")
    return "(" + " ".join(parts) + ")"


def read(request: dict[str, str]) -> str:
    if "text" in request:
        return request["text"]
    with open(request["path"], "rb") as file:
        data = file.read()
    # Bytes go to the parser as they are, so that decoding is CPython's too.
    ast.parse(data)
    encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
    return data.decode(encoding)


def names_by_block(node: ast.AST, depth: str) -> Iterator[str]:
    """Each name, after a > for every statement around it. All versions can agree on this much."""
    if isinstance(node, ast.Name):
        yield depth + node.id
    for child in ast.iter_child_nodes(node):
        yield from names_by_block(child, depth + ">" * isinstance(child, ast.stmt))


def answer(request: dict[str, str]) -> dict[str, object]:
    try:
        if "compile" in request:
            compile(request["compile"], "<text>", "exec")
            return {"tree": "compiled"}
        tree = ast.parse(read(request))
    except (SyntaxError, ValueError, SystemError, MemoryError, RecursionError):
        return {"tree": None}
    return {"names": sorted(names_by_block(tree, "")), "tree": dump(tree.body, True)}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    sys.setrecursionlimit(20_000)
    for line in sys.stdin.buffer:
        print(json.dumps(answer(json.loads(line))))
