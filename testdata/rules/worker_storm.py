# --- executor storm
import concurrent.futures as cf
WORKERS = 50 * 20
pool = cf.ProcessPoolExecutor(max_workers=WORKERS)  # want deny worker-storm "1,000 .* 128"

# --- process list storm
from multiprocessing import Process
jobs = [Process(target=print) for _ in range(500)]  # want deny worker-storm "500"
for job in jobs:
    job.start()
for job in jobs:
    job.join()

# --- storm under low limit
# flags: --processes 8
from multiprocessing import Pool
Pool(16)  # want deny worker-storm "16 .* 8"

# --- popen storm
# flags: --allow subprocess
import subprocess
children = []
for i in range(40):
    for j in range(40):
        children.append(subprocess.Popen(["sleep", "5"]))  # want deny worker-storm "1,600"
