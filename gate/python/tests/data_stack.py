"""Arrays, tables and figures. It runs on an interpreter that has pandas, matplotlib and plotly."""

import io
import sys
import unittest

import numpy as np
import pandas as pd
import PIL.Image
from support import Case
from test_values import travel

from gate_client._values import Decoder, Encoder


class Codec(unittest.TestCase):
    def test_arrays(self):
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

    def test_times_keep_their_zone(self):
        for zone in "Europe/Oslo", "dateutil/Europe/Oslo", "+02:00", "UTC":
            moment = pd.Timestamp("2030-01-01", tz=zone)
            arrived, column = travel([moment, pd.Series([moment])])
            for each in arrived, column[0]:
                summer = pd.DateOffset(months=6)
                self.assertEqual((each + summer).isoformat(), (moment + summer).isoformat(), zone)

    def test_images(self):
        image = PIL.Image.new("RGBA", (3, 2), (1, 2, 3, 4))
        self.assertEqual(travel(image).tobytes(), image.tobytes())

    def test_forged_types_take_no_memory(self):
        index = {"type": "range-index"}
        for plain, types in [
            (["a"], {"type": "numpy", "dtype": "U500000000", "shape": [1]}),
            ([1], {"type": "numpy", "dtype": "int8", "shape": [1 << 40]}),
            ([], {"type": "tuple", "of": {"type": "numpy", "dtype": "int8", "shape": [1 << 20, 0]}}),
            ([0, 1 << 24, 1, None], {"type": "tuple", "of": index}),
            (["1e99999"], {"type": "numpy", "dtype": "object", "shape": [1], "each": {"type": "decimal"}}),
            ([1], {"type": "numpy", "dtype": "O,O", "shape": [1]}),
            (
                {"name": "", "index": [0, 1 << 20, 1, None], "data": 1},
                {"type": "series", "at": {"index": index}},
            ),
            ("R0lGODlhAQABAAAAACwAAAAAAQABAAACAkQBADs=", {"type": "image"}),  # a GIF
        ]:
            with self.subTest(types), self.assertRaises(ValueError):
                Decoder().decode(plain, types)


def colours(png):
    return len(PIL.Image.open(io.BytesIO(png)).getcolors(1 << 24))


class Notebook(Case):
    def setUp(self):
        self.client = self.gate(python=sys.executable, timeout=200)
        self.repl = self.client.repl()

    def shown(self, code):
        result = self.repl.run(code)
        self.assertTrue(result.ok, result.observation)
        return " ".join(file.path for file in result.files if file.figure)

    def test_a_table_goes_in_and_out_and_shows_every_column(self):
        frame = pd.DataFrame({f"column{i}": [i, np.nan] for i in range(40)})
        result = self.repl.run("print(frame)\nframe * 2", inputs={"frame": frame})
        pd.testing.assert_frame_equal(result.value, frame * 2)
        self.assertEqual({result.observation.count(f"column{i}") for i in range(4, 40)}, {2})
        self.assertIn(b"<table", result.files[0].data)

    def test_figures(self):
        self.assertEqual(
            self.shown("%matplotlib inline\nimport matplotlib.pyplot as plt\nplt.plot([1, 2])"),
            "figure-1.png",
        )
        self.assertEqual(self.shown("x = 1"), "")
        self.assertEqual(self.shown("plt.title('changed')"), "figure-1.png")
        self.assertEqual(self.shown("plt.savefig('kept.png')"), "")
        self.assertEqual(self.shown("plt.grid()\nplt.show()\nplt.show()"), "figure-1.png")
        self.assertEqual(self.shown("plt.savefig('late.png')"), "")
        for name in "kept.png", "late.png":
            self.assertGreater(colours(self.client.get_file(name)), 10)
        draw = "fig, ax = plt.subplots()\nax.plot([1])\n"
        for ending in "fig.show(); plt.close(fig)", "display(fig)", "fig", "fig.savefig('a.pdf')":
            self.assertEqual(self.shown(draw + ending), "figure-1.png", ending)
        for again in "fig", "fig.show()":
            self.assertEqual(self.shown(again), "figure-1.png", again)
        self.assertEqual(self.repl.run("fig").value.size, (640, 480))

    def test_images_and_pages(self):
        self.shown("import PIL.Image, plotly.graph_objects as go\nimage = PIL.Image.new('CMYK', (2, 2))")
        self.assertEqual(
            self.shown("image.show()\ndisplay(image)\nimage"), "figure-1.png figure-2.png figure-3.png"
        )
        self.assertEqual(
            self.shown("chart = go.Figure(go.Bar(y=[1]))\nchart.show()\nchart"), "figure-1.html figure-2.html"
        )
        self.assertIn(b"Plotly.newPlot", self.repl.run("display(chart)").files[0].data)
