import csv, os, pickle, socket

eval( input() )
os.system(
    "ls é"
)
eval(input())
buffer = bytearray(1500 * 2**20)
socket.socket()
