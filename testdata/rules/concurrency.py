# --- thread pool
from concurrent.futures import ThreadPoolExecutor
with ThreadPoolExecutor(max_workers=4) as pool:  # want warn concurrency
    print(list(pool.map(abs, [-1, 2])))

# --- thread subclass
from threading import Thread
class Worker(Thread):
    def run(self):
        print("hi")
Worker().start()  # want warn concurrency

# --- process pool
import multiprocessing as mp
if __name__ == "__main__":
    with mp.Pool(2) as pool:  # want warn concurrency
        print(pool.map(abs, range(4)))

# --- timer thread
from threading import Timer
Timer(1.0, print, args=("done",)).start()  # want warn concurrency

# --- context pool
import multiprocessing as mp
with mp.get_context("spawn").Pool(3) as pool:  # want warn concurrency
    pool.map(abs, [1])

# --- joblib parallel
from joblib import Parallel, delayed
print(Parallel(n_jobs=2)(delayed(abs)(i) for i in range(5)))  # want warn concurrency

# --- allowed: lock only
import threading
class Counter:
    def __init__(self):
        self.lock = threading.Lock()
        self.n = 0
    def add(self):
        with self.lock:
            self.n += 1

# --- allowed: cpu count
import multiprocessing
print(multiprocessing.cpu_count())

# --- allowed: gather
import asyncio
async def job(i):
    await asyncio.sleep(0.1)
    return i
async def main():
    return await asyncio.gather(*(job(i) for i in range(1000)))
asyncio.run(main())

# --- allowed: thread local
import threading
state = threading.local()
state.depth = 0
print(threading.current_thread().name, threading.get_ident())

# --- allowed: future annotation
from concurrent.futures import Future, TimeoutError
f: Future[int] = Future()
f.set_result(1)

# --- allowed: own pool class
class Pool:
    def __init__(self, size):
        self.free = list(range(size))
class Thread:
    def start(self):
        return "first post"
Pool(5000)
Thread().start()

# --- allowed: semaphore
import asyncio, threading
gate = threading.Semaphore(5000)
limit = asyncio.Semaphore(1000)
