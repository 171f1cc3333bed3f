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

# --- unix by number
# flags: --allow network
import socket
s = socket.socket(1, 1)
s.connect("app.sock")  # want deny local-ipc

# --- allowed: queue
import queue
q = queue.Queue()
q.put(1)
while not q.empty():
    print(q.get())
