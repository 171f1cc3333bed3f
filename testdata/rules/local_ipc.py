# --- shared memory
from multiprocessing import shared_memory
block = shared_memory.SharedMemory(create=True, size=1024)  # want warn local-ipc

# --- allowed: queue
import queue
q = queue.Queue()
q.put(1)
while not q.empty():
    print(q.get())
