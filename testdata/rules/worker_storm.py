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

# --- storm by constructor
import threading
class Crew:
    def __init__(self, size):
        self.threads = [threading.Thread(target=self.work) for _ in range(size)]  # want deny worker-storm "2,000"
        for t in self.threads:
            t.start()
    def work(self):
        threading.Event().wait(5)
Crew(size=2000)

# --- storm while counter
import _thread, time
started = 0
while started < 5000:
    _thread.start_new_thread(time.sleep, (10,))  # want deny worker-storm
    started += 1

# --- storm config dict
from multiprocessing.pool import ThreadPool
CONFIG = {"workers": 1024, "retries": 3}
pool = ThreadPool(CONFIG["workers"])  # want deny worker-storm "1,024"

# --- storm per item
import threading, time
ports = list(range(1, 1025))
for port in ports:
    threading.Thread(target=time.sleep, args=(3,), daemon=True).start()  # want deny worker-storm

# --- storm argparse free
from concurrent.futures import ProcessPoolExecutor as Executor
def crunch(items, workers=256):
    with Executor(workers) as pool:  # want deny worker-storm
        return list(pool.map(abs, items))
crunch(range(10_000))

# --- storm subclass
import multiprocessing, time
class Agent(multiprocessing.Process):
    def run(self):
        time.sleep(5)
agents = [Agent() for _ in range(600)]  # want deny worker-storm
for agent in agents:
    agent.start()

# --- storm of subclass
import threading
class W(threading.Thread):
    def run(self): pass
ws = [W() for _ in range(5000)]  # want deny worker-storm

# --- storm of children
# flags: --allow subprocess
import subprocess
ps = [subprocess.Popen(["sleep", "5"]) for _ in range(1000)]  # want deny worker-storm

# --- allowed: sequential children
# flags: --allow subprocess
import subprocess
for i in range(300):
    subprocess.run(["touch", f"f{i}"], check=True)

# --- allowed: popen waited
# flags: --allow subprocess
from subprocess import PIPE, Popen
for i in range(200):
    with Popen(["echo", str(i)], stdout=PIPE) as child:
        child.communicate()

# --- allowed: joined each time
# flags: --profile project
import threading
for i in range(1000):
    t = threading.Thread(target=print, args=(i,))
    t.start()
    t.join()

# --- allowed: pool per round
# flags: --profile project
from multiprocessing import Pool
for epoch in range(100):
    with Pool(4) as pool:
        pool.map(abs, range(10))

# --- allowed: many processes allowed
# flags: --profile project --processes 1000
from concurrent.futures import ThreadPoolExecutor
ThreadPoolExecutor(500)
