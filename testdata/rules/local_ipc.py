# --- unix granted network
# flags: --allow network
from socket import socket, AF_UNIX, SOCK_DGRAM
s = socket(family=AF_UNIX, type=SOCK_DGRAM)  # want deny local-ipc
s.connect("/dev/log")

# --- asyncio unix
import asyncio
async def go():
    await asyncio.open_unix_connection("/tmp/app.sock")  # want deny local-ipc

# --- shared memory
from multiprocessing import shared_memory
block = shared_memory.SharedMemory(create=True, size=1024)  # want warn local-ipc

# --- unix server
# flags: --allow network
import socketserver
socketserver.UnixStreamServer("app.sock", socketserver.StreamRequestHandler)  # want deny local-ipc

# --- connection client
# flags: --allow network
from multiprocessing.connection import Client
Client("/tmp/app.sock", family="AF_UNIX").send("hi")  # want deny local-ipc

# --- unix by number
# flags: --allow network
import socket
s = socket.socket(1, 1)
s.connect("app.sock")  # want deny local-ipc

# --- fifo in temp
import os, tempfile
with tempfile.TemporaryDirectory() as d:
    os.mkfifo(os.path.join(d, "pipe"), 0o600)  # want deny local-ipc

# --- allowed: queue
import queue
q = queue.Queue()
q.put(1)
while not q.empty():
    print(q.get())

# --- allowed: signal connect
class Graph:
    def connect(self, a, b):
        return a, b
    def bind(self, key):
        return key
Graph().connect("/run/a.sock", "b")
Graph().bind("<Key>")

# --- allowed: anonymous pipe
import os
r, w = os.pipe()
os.write(w, b"x")
print(os.read(r, 1))
