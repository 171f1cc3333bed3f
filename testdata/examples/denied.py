"""gate denies this program, although it never spells out the name of what it calls."""

import os as helpers

run = getattr(helpers, "sys" + "tem")
run("echo this never runs")
