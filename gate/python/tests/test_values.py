"""Values go into a sandbox and come back as they were."""

import datetime
import decimal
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
