import os

os.system("ls")
eval(input())
