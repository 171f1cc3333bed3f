"""Turns values into JSON and back, for the client and for gate's driver, which embeds this file.

A value travels as two JSON documents: its plain form, and its types, which are null where the plain form
says it all. docs/values.md describes both. The other side may be hostile, so decoding builds only the types
that are named here, from data alone. Modules are imported on demand, which keeps a run's start short.
"""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Iterable

MAX_DEPTH = 90
MAX_REPR = 1 << 16
# A larger integer is beyond a float's range, where many readers of JSON give up.
MAX_INT_BITS = 1000
# Python takes quadratic time to write an integer in decimal.
MAX_DECIMAL_DIGITS = 100_000
MAX_BUILT_BYTES = 1 << 28
# What a Python object takes, should a further label make one of each item of an array or a range.
ITEM_BYTES = 32
MAX_COLLISIONS = 1000
INFINITY = float("inf")
NUMPY_DTYPE = (
    r"bool|u?int\d\d?|float(16|32|64)|complex(64|128)|object|[US]\d+|(datetime|timedelta)64(\[\w+\])?"
)
PANDAS_DTYPE = r"U?Int\d\d?|Float\d\d|boolean|string|period\[[\w-]+\]"
PANDAS_TYPES = "dataframe series range-index index categorical zoned column interval timestamp duration na"
# pandas would open the file that a zone such as "dateutil//path" names.
ZONE = r"UTC([+-]\d\d:\d\d)?|[A-Z][\w+-]*(/[\w+-]+)*"
PNG_MODES = ("1", "L", "LA", "P", "RGB", "RGBA", "I;16")


class Repr(str):
    """The repr of a value that has no form to travel in."""


class TooLarge(ValueError):
    """A value is past the limit of size or of nesting."""


def represent(value: object) -> str:
    """Return a bounded repr, whatever the value does."""
    digits = getattr(sys, "get_int_max_str_digits", lambda: 0)()
    try:
        if digits:
            sys.set_int_max_str_digits(max(digits, MAX_DECIMAL_DIGITS))
        text = repr(value)
    except Exception as error:
        text = f"<{type(value).__name__} whose repr raised {type(error).__name__}: {error}>"
    finally:
        if digits:
            sys.set_int_max_str_digits(digits)
    return shorten(text, MAX_REPR).encode("utf-8", "backslashreplace").decode()


def shorten(text: str, size: int) -> str:
    return text if len(text) <= size else f"{text[:size]}... ({len(text) - size} more characters)"


def is_a(value: object, module: str, name: str) -> bool:
    """Like isinstance, without importing a module that the value cannot come from."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_of_pandas(value: object) -> bool:
    return type(value).__module__.partition(".")[0] == "pandas"


def is_unicode(text: str) -> bool:
    return text.isascii() or text.encode("utf-8", "replace").decode() == text


class Encoder:
    """Encodes about `room` bytes in all. With `exact`, a value without a form is a TypeError, not a Repr."""

    def __init__(self, room: float = INFINITY, exact: bool = False) -> None:
        self.room, self.exact = room, exact

    def encode(self, value: Any, depth: int = 0) -> tuple[Any, Any]:
        """Return the plain form and the types."""
        self.spend(len(value) + 2 if isinstance(value, (str, bytes, bytearray)) else 2)
        if depth > MAX_DEPTH:
            raise TooLarge(f"it is nested more than {MAX_DEPTH} deep, or holds itself")
        if is_plain_scalar(value):
            return value, None
        if isinstance(value, list):
            return self.encode_list(value, depth)
        if isinstance(value, dict) and all(isinstance(key, str) and is_unicode(key) for key in value):
            pairs = {key: self.encode(item, depth + 1) for key, item in value.items()}
            self.spend(sum(map(len, pairs)))
            at = {key: types for key, (_, types) in pairs.items() if types}
            return {key: plain for key, (plain, _) in pairs.items()}, {"at": at} if at else None
        form = builtin_form(value) or standard_form(value) or self.library_form(value)
        if form is None and self.exact:
            raise TypeError(f"a value of type {type(value).__name__} cannot be sent to the sandbox")
        label, content = form or ({"type": "repr"}, represent(value))
        plain, inner = self.encode(content, depth)
        types = {**label, **(inner or {})} if not inner or "type" not in inner else {**label, "of": inner}
        return plain, types or None

    def encode_list(self, items: list[Any], depth: int) -> tuple[Any, Any]:
        # A NaN or a huge number shows in the sum, so a long list of plain numbers needs no look at each.
        if set(map(type, items)) in (set(), {int}, {float}) and sum(map(abs, items)) < 1e300:
            self.spend(2 * len(items))
            return items, None
        pairs = [self.encode(item, depth + 1) for item in items]
        plain, at = [pair[0] for pair in pairs], {str(i): pair[1] for i, pair in enumerate(pairs) if pair[1]}
        if len(at) == len(items) and all(types == at["0"] for types in at.values()):
            return plain, {"each": at["0"]}
        return plain, {"at": at} if at else None

    def spend(self, size: int) -> None:
        self.room -= size
        if self.room < 0:
            raise TooLarge("it is too large")

    def library_form(self, value: Any) -> tuple[dict[str, Any], Any] | None:
        if is_a(value, "numpy", "generic") or type(value) is getattr(
            sys.modules.get("numpy"), "ndarray", None
        ):
            form = numpy_form
        elif is_of_pandas(value):
            form = pandas_form
        else:
            return image_form(value)
        size = getattr(value, "size", 0)
        if isinstance(size, int) and size * 8 > self.room:  # known before any of it is converted
            raise TooLarge("it is too large")
        return form(value)


def is_plain_scalar(value: object) -> bool:
    if isinstance(value, str):
        return is_unicode(value) and not isinstance(value, Repr)
    if isinstance(value, float):
        return abs(value) < INFINITY
    return value is None or isinstance(value, int) and value.bit_length() <= MAX_INT_BITS


def as_base64(data: bytes | bytearray) -> str:
    import binascii

    return binascii.b2a_base64(data, newline=False).decode()


def builtin_form(value: Any) -> tuple[dict[str, Any], Any] | None:
    """Each form is a label, and a simpler value from which the label rebuilds this one."""
    if isinstance(value, Repr):
        return {"type": "repr"}, str(value)
    if isinstance(value, str):
        return {"type": "escaped"}, value.replace("\\", "\\\\").encode("utf-8", "backslashreplace").decode()
    if isinstance(value, float):
        return {"type": "float"}, float.__repr__(value)
    if isinstance(value, int):
        return {"type": "int"}, hex(value)
    if isinstance(value, complex):
        return {"type": "complex"}, complex.__repr__(value)
    if isinstance(value, dict):
        if all(type(key) is int and key.bit_length() <= MAX_INT_BITS for key in value):
            return {"type": "int-keys"}, {str(key): item for key, item in value.items()}
        return {"type": "pairs"}, [list(pair) for pair in value.items()]
    for kind in tuple, set, frozenset, bytes, bytearray:
        if isinstance(value, kind):
            content = as_base64(value) if isinstance(value, (bytes, bytearray)) else list(value)
            return {"type": kind.__name__}, content
    return None


def standard_form(value: Any) -> tuple[dict[str, Any], Any] | None:
    if is_of_pandas(value):  # whose times are finer than those that they derive from
        return None
    if is_a(value, "datetime", "datetime"):
        zone = {"zone": value.tzinfo.key} if is_a(value.tzinfo, "zoneinfo", "ZoneInfo") else {}
        return {"type": "datetime", **zone}, value.isoformat()
    if is_a(value, "datetime", "timedelta"):
        return {"type": "timedelta"}, [value.days, value.seconds, value.microseconds]
    for module, name, kind in (
        ("datetime", "date", "date"),
        ("datetime", "time", "time"),
        ("decimal", "Decimal", "decimal"),
        ("uuid", "UUID", "uuid"),
        ("pathlib", "PurePath", "path"),
    ):
        if is_a(value, module, name):
            return {"type": kind}, str(value)
    return None


def numpy_form(value: Any) -> tuple[dict[str, Any], Any] | None:
    dtype = value.dtype
    name = dtype.str[1:] if dtype.kind in "US" else dtype.name
    if not matches(NUMPY_DTYPE, name):
        return None
    is_scalar = is_a(value, "numpy", "generic")
    if is_scalar and dtype.kind not in "mM":
        return {}, value.item()
    items = value.astype({"M": str, "m": "int64"}.get(dtype.kind, dtype), copy=False).tolist()
    shape = {} if is_scalar else {"shape": list(value.shape)}
    return {"type": "numpy", "dtype": name, **shape}, items


def pandas_form(value: Any) -> tuple[dict[str, Any], Any] | None:
    pandas = sys.modules["pandas"]
    if isinstance(value, pandas.DataFrame):
        data = [column_of(column) for _, column in value.items()]
        return {"type": "dataframe"}, {"columns": value.columns, "index": value.index, "data": data}
    if isinstance(value, pandas.Series):
        return {"type": "series"}, {"name": value.name, "index": value.index, "data": column_of(value)}
    if isinstance(value, pandas.RangeIndex):
        return {"type": "range-index"}, [value.start, value.stop, value.step, value.name]
    if isinstance(value, pandas.Index):
        levels = [column_of(value.get_level_values(i)) for i in range(value.nlevels)]
        return {"type": "index"}, {"names": list(value.names), "levels": levels}
    if isinstance(value, pandas.Categorical):
        content = {"categories": value.categories, "codes": value.codes, "ordered": bool(value.ordered)}
        return {"type": "categorical"}, content
    if isinstance(value, pandas.arrays.DatetimeArray) and value.tz is not None:
        return {"type": "zoned", "zone": zone_name(value.tz)}, value.tz_convert(None).to_numpy()
    if isinstance(value, pandas.api.extensions.ExtensionArray):
        convert = str if isinstance(value, pandas.arrays.PeriodArray) else lambda item: item
        items = [None if absent else convert(item) for item, absent in zip(value, value.isna())]
        return {"type": "column", "dtype": value.dtype.name}, items
    if isinstance(value, pandas.Interval):
        return {"type": "interval"}, [value.left, value.right, value.closed]
    if isinstance(value, pandas.Timestamp) or value is pandas.NaT:
        zone = {"zone": zone_name(value.tzinfo)} if value.tzinfo else {}
        return {"type": "timestamp", **zone}, value.isoformat()
    if isinstance(value, pandas.Timedelta):
        return {"type": "duration"}, value.value
    return ({"type": "na"}, None) if value is pandas.NA else None


def zone_name(zone: Any) -> str:
    """Name a zone of zoneinfo, pytz or dateutil, or else its fixed offset, as in UTC+02:00."""
    file = getattr(zone, "_filename", "").rpartition("zoneinfo/")[2]
    name, offset = getattr(zone, "key", None) or getattr(zone, "zone", None) or file, zone.utcoffset(None)
    return name or ("" if offset is None else str(sys.modules["datetime"].timezone(offset)))


def column_of(series: Any) -> Any:
    return series.to_numpy() if is_a(series.dtype, "numpy", "dtype") else series.array


def image_form(value: Any) -> tuple[dict[str, Any], Any] | None:
    png = as_png(value) if not is_a(value, "PIL.Image", "Image") or value.mode in PNG_MODES else None
    return ({"type": "image"}, as_base64(png)) if png else None


def as_png(value: Any) -> bytes | None:
    """Draw a PIL image or a matplotlib figure. Anything else gives None."""
    import io

    png = io.BytesIO()
    if is_a(value, "PIL.Image", "Image"):
        (value if value.mode in PNG_MODES else value.convert("RGB")).save(png, format="PNG")
    elif is_a(value, "matplotlib.figure", "Figure"):
        value.savefig(png, format="png")
    return png.getvalue() or None


def matches(pattern: str, text: str) -> bool:
    import re

    return bool(re.fullmatch(pattern, text, re.ASCII))


class Decoder:
    """Rebuilds values. With `lenient`, one whose library is not installed stays in its plain form."""

    def __init__(self, lenient: bool = False) -> None:
        self.lenient, self.room = lenient, MAX_BUILT_BYTES

    def decode(self, plain: Any, types: Any) -> Any:
        """Raises ImportError for a missing library, and ValueError if the types do not fit the plain form."""
        try:
            return self.build(plain, types)
        except ImportError:
            raise
        except Exception as error:
            raise ValueError(f"a value does not fit its types: {type(error).__name__}: {error}") from error

    def build(self, plain: Any, types: Any) -> Any:
        if not types:
            return plain
        content = plain
        if "of" in types:
            content = self.build(plain, types["of"])
        elif "each" in types:
            content = [self.build(item, types["each"]) for item in plain]
        elif "at" in types:
            content = plain.copy()
            for key, inner in types["at"].items():
                place = int(key) if isinstance(plain, list) else key
                content[place] = self.build(plain[place], inner)
        if "type" not in types:
            return content
        try:
            return self.convert(content, types)
        except ImportError:
            if self.lenient:
                return content
            raise

    def convert(self, content: Any, label: dict[str, Any]) -> Any:
        kind = label["type"]
        if kind == "numpy":
            return self.build_array(content, label["dtype"], label.get("shape"))
        if kind == "datetime":
            return build_datetime(content, label.get("zone"))
        value = BUILDERS[kind](content) if kind in BUILDERS else build_pandas(content, label)
        # These are still small, but stand for as much as their few bytes claim.
        if kind == "range-index":
            self.spend(len(value) * ITEM_BYTES)
        elif kind == "image":
            self.spend(value.width * value.height * 4)
        elif kind == "decimal":
            self.spend(value.adjusted() ** 2)
        return value

    def spend(self, size: int) -> None:
        self.room -= size
        if self.room < 0:
            raise TooLarge("it would take too much memory")

    def build_array(self, items: Any, dtype: str, shape: list[int] | None) -> Any:
        import numpy

        if not matches(NUMPY_DTYPE, dtype):
            raise ValueError(f"{dtype!r} is not a dtype that travels")
        flat = [items]
        for length in shape or ():
            rows, flat = flat, [item for row in flat for item in row]
            if len(flat) != len(rows) * length:
                raise ValueError("an array does not have its shape")
        self.spend(len(flat) * max(numpy.dtype(dtype).itemsize, ITEM_BYTES))
        array = numpy.empty(len(flat), dtype)
        if dtype == "object":
            for i, item in enumerate(flat):  # an item may itself be a list
                array[i] = item
        else:
            array[:] = flat
        return array[0] if shape is None else array.reshape(shape)


def build_datetime(text: str, zone: str | None) -> Any:
    import datetime

    moment = datetime.datetime.fromisoformat(text)
    try:
        return moment.astimezone(__import__("zoneinfo").ZoneInfo(zone)) if zone else moment
    except (ImportError, KeyError):  # the offset still gives the same instant
        return moment


def build_pandas(content: Any, label: dict[str, Any]) -> Any:
    kind = label["type"]
    if kind not in PANDAS_TYPES.split():
        raise ValueError(f"there is no type {kind!r}")
    import pandas

    if kind == "dataframe":
        index, data = content["index"], content["data"]
        fit(index, data)
        columns = {i: pandas.Series(column, dtype=column.dtype) for i, column in enumerate(data)}
        frame = pandas.DataFrame(columns, index=pandas.RangeIndex(len(index)))
        frame.index, frame.columns = index, content["columns"]
        return frame
    if kind == "series":
        index, data = content["index"], content["data"]
        fit(index, [data])
        return pandas.Series(data, index=index, dtype=data.dtype, name=content["name"])
    if kind == "range-index":
        return pandas.RangeIndex(*content[:3], name=content[3])
    if kind == "index" and len(content["levels"]) == 1:
        [level], [name] = content["levels"], content["names"]
        return pandas.Index(level, dtype=level.dtype, name=name, tupleize_cols=False)
    if kind == "index":
        return pandas.MultiIndex.from_arrays(content["levels"], names=content["names"])
    if kind == "categorical":
        return pandas.Categorical.from_codes(content["codes"], content["categories"], content["ordered"])
    zone = label["zone"] if matches(ZONE, label.get("zone", "")) else None
    if kind == "zoned":
        return pandas.DatetimeIndex(content, tz="UTC").tz_convert(zone or "UTC").array
    if kind == "timestamp" and zone:
        return pandas.Timestamp(content).tz_convert(zone)
    if kind == "column" and matches(PANDAS_DTYPE, label["dtype"]):
        return pandas.array(content, dtype=label["dtype"])
    if kind == "column":  # pandas picks the dtype, and the one that it has for text varies by version
        dtype = pandas.Series([""]).dtype if label["dtype"] == "str" else None if content else object
        return column_of(pandas.Series(content, dtype=dtype))
    builders: dict[str, Callable[[Any], Any]] = {
        "interval": lambda ends: pandas.Interval(*ends),
        "timestamp": pandas.Timestamp,
        "duration": pandas.Timedelta,
        "na": lambda _: pandas.NA,
    }
    return builders[kind](content)


def fit(index: Any, columns: Iterable[Any]) -> None:
    """pandas would stretch a single value over an index of any length."""
    if not is_a(index, "pandas", "Index") or any(len(column) != len(index) for column in columns):
        raise ValueError("a column is not as long as its index")


def distinct(keys: list[Any]) -> list[Any]:
    """Keys that were chosen to share a hash would take quadratic time to put into a set."""
    if len(keys) - len(set(map(hash, keys))) > MAX_COLLISIONS:
        raise TooLarge("too many keys have the same hash")
    return keys


def build_dict(pairs: list[Any]) -> dict[Any, Any]:
    distinct([key for key, _ in pairs])
    return dict(pairs)


def unescape(text: str) -> str:
    import re

    return re.sub(r"\\(?:\\|u(d[0-9a-f]{3}))", lambda m: chr(int(m[1], 16)) if m[1] else "\\", text)


def from_base64(text: str) -> bytes:
    import binascii

    return binascii.a2b_base64(text)


def build_image(text: str) -> Any:
    import io

    import PIL.Image

    return PIL.Image.open(io.BytesIO(from_base64(text)), formats=["PNG"])


BUILDERS: dict[str, Callable[[Any], Any]] = {
    "repr": Repr,
    "escaped": unescape,
    "float": float,
    "int": lambda text: int(text, 16),
    "complex": complex,
    "bytes": from_base64,
    "bytearray": lambda text: bytearray(from_base64(text)),
    "tuple": tuple,
    "set": lambda items: set(distinct(items)),
    "frozenset": lambda items: frozenset(distinct(items)),
    "int-keys": lambda items: build_dict([(int(key[:MAX_INT_BITS]), item) for key, item in items.items()]),
    "pairs": build_dict,
    "date": lambda text: __import__("datetime").date.fromisoformat(text),
    "time": lambda text: __import__("datetime").time.fromisoformat(text),
    "timedelta": lambda parts: __import__("datetime").timedelta(*parts),
    "decimal": lambda text: __import__("decimal").Decimal(str(text)),
    "uuid": lambda text: __import__("uuid").UUID(text),
    "path": lambda text: __import__("pathlib").Path(text),
    "image": build_image,
}
