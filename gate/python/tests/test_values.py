"""Values go into a sandbox and come back as they were."""

import datetime
import decimal
import importlib.util
import json
import math
import pathlib
import random
import unittest
import uuid

from support import Case

from gate_client import Repr
from gate_client._values import Decoder, Encoder

OFFSET = datetime.timezone(datetime.timedelta(hours=9))
SCALARS = [
    *(None, True, 0, -0.0, 1.5, 2**70, -math.factorial(400), math.nan, -math.inf, 1 - 2j),
    *("", "é\0", "caf\udce9", "caf\\udce9", "\\\udce8", b"\xff\0", decimal.Decimal("1.10")),
    *(datetime.date(1, 2, 3), datetime.time(4, 5), datetime.timedelta(-1, 2, 3)),
    *(datetime.datetime(2030, 1, 2, 3, 4, 5, 6, OFFSET), uuid.UUID(int=5), pathlib.Path("a/b")),
]


def travel(value):
    return Decoder().decode(*json.loads(json.dumps(Encoder().encode(value), allow_nan=False).encode()))


def make(rng, depth):
    kind = rng.choice([list, tuple, dict, None] if depth else [None])
    if kind is None:
        return rng.choice(SCALARS)
    items = [make(rng, depth - 1) for _ in range(rng.randrange(4))]
    keys = rng.choice([SCALARS, ["type", "at", "each", "of"], [1, -2, 3]])
    return {rng.choice(keys): item for item in items} if kind is dict else kind(items)


class Codec(unittest.TestCase):
    def test_nested_values_come_back(self):
        rng = random.Random(1)
        for _ in range(500):
            value = make(rng, 4)
            self.assertEqual(repr(travel(value)), repr(value))

    def test_plain_json_has_no_types(self):
        value = {"type": "tuple", "of": [1, 2.5, None, True, {"": "é"}, 2**70]}
        self.assertEqual(Encoder().encode(value), (value, None))

    def test_forged_types_are_refused(self):
        for plain, types in [
            ("print(1)", {"type": "eval"}),
            ([1], {"at": {"5": {"type": "float"}}}),
            ([[1]], {"type": "set"}),
            ([i * (2**61 - 1) for i in range(2000)], {"type": "set"}),
        ]:
            with self.subTest(types), self.assertRaises(ValueError):
                Decoder().decode(plain, types)


class Sandbox(Case):
    def test_inputs_tools_and_the_value(self):
        value = [*SCALARS, {1: "a", "1": "b"}, {2: {3}}, (bytearray(b"a"), frozenset([(1,)]))]
        result = self.gate().run("same(x), repr(x)", inputs={"x": value}, tools={"same": lambda x: x})
        self.assertEqual((repr(result.value[0]), result.value[1]), (repr(value),) * 2)

    def test_what_cannot_travel_is_marked(self):
        with self.gate().repl() as repl:
            value = repl.run("{'n': 1, 'f': len}").value
            self.assertEqual((value, type(value["f"])), ({"n": 1, "f": "<built-in function len>"}, Repr))
            for code in "x = []; x.append(x); x", "'x' * (17 << 20)":
                self.assertIs(type(repl.run(code).value), Repr)
            large = repl.run("import math\nmath.factorial(2000)")
            self.assertEqual(large.value, math.factorial(2000))
            self.assertIn("Value:\n331627509245", large.observation)
            with self.assertRaisesRegex(TypeError, "the input f: a value of type"):
                repl.bind(f=len)

    def test_bind_needs_no_code(self):
        with self.gate().repl() as repl:
            repl.bind({"n": 7}, m=(1,))
            self.assertEqual(repl.run("x = (").verdict, "deny")
            self.assertEqual(repl.run("n, m").value, (7, (1,)))


@unittest.skipUnless(importlib.util.find_spec("pandas"), "pandas is not installed")
class Data(unittest.TestCase):
    def test_arrays(self):
        import numpy as np

        ragged = np.empty(2, object)
        ragged[:] = [[1], (2, 3)]
        for array in [
            *(np.arange(6, dtype="uint8").reshape(2, 3), np.array([np.nan, 0.1, np.inf], "float32")),
            *(np.array(["2030-01-02", "NaT"], "M8[ns]"), np.array([1, "NaT"], "m8[s]"), np.zeros((2, 0, 3))),
            *(
                np.array(["a", "é"]),
                np.array([b"\xff"]),
                np.array([1j]),
                np.array(5),
                np.array([True]),
                ragged,
            ),
            *(np.datetime64("2030-01-02T03:04"), np.timedelta64(3, "D"), np.array([2**64 - 1], "uint64")),
        ]:
            self.assertEqual(repr(travel(array)), repr(array))
        self.assertEqual(
            Encoder().encode([np.int64(1), np.float32(0.5), np.bool_(True)]), ([1, 0.5, True], None)
        )

    def test_frames(self):
        import pandas as pd

        days = pd.to_datetime(["2030-01-02 03:04:05.000000006", None])
        frame = pd.DataFrame(
            {
                "n": [1, 2],
                "x": [0.5, None],
                "text": ["a", None],
                "mixed": [1, "a"],
                "day": days,
                "zoned": days.tz_localize("Asia/Seoul"),
                "month": days.to_period("M"),
                "span": days - days[0],
                "count": pd.array([1, None], dtype="Int64"),
                "bin": pd.cut([1, 9], [0, 5, 10]),
            }
        )
        grouped = frame.groupby(["n", "x"]).agg({"n": ["sum", "max"]})
        for table in frame, frame[["n", "n"]], frame.set_index("zoned"), frame[:0], frame[[]], grouped:
            pd.testing.assert_frame_equal(travel(table), table)
        pd.testing.assert_series_equal(travel(frame["text"].value_counts()), frame["text"].value_counts())
        scalars = [days[0], pd.NaT, pd.NA, pd.Timedelta(1)]
        self.assertEqual(repr(travel(scalars)), repr(scalars))

    def test_images(self):
        import PIL.Image

        image = PIL.Image.new("RGBA", (3, 2), (1, 2, 3, 4))
        self.assertEqual(travel(image).tobytes(), image.tobytes())

    def test_forged_types_take_no_memory(self):
        index = {"type": "range-index"}
        for plain, types in [
            (["a"], {"type": "numpy", "dtype": "U500000000", "shape": [1]}),
            ([1], {"type": "numpy", "dtype": "int8", "shape": [1 << 40]}),
            ([1], {"type": "numpy", "dtype": "O,O", "shape": [1]}),
            (
                {"name": "", "index": [0, 1 << 20, 1, None], "data": 1},
                {"type": "series", "at": {"index": index}},
            ),
            ("R0lGODlhAQABAAAAACwAAAAAAQABAAACAkQBADs=", {"type": "image"}),  # a GIF
        ]:
            with self.subTest(types), self.assertRaises(ValueError):
                Decoder().decode(plain, types)
