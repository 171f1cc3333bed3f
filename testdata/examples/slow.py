"""Passes the check and takes about five seconds, so that --timeout 1s stops it."""

import time

step = 0
while step < 50:
    step += 1
    print("step", step)
    time.sleep(0.1)
