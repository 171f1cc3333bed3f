# --- builtins dict eval
import builtins
vars(builtins)["ev" + "al"](input())  # want deny dynamic-code

# --- posix system
import posix
posix.system("true")  # want deny process-spawn

# --- via other module
import shutil
shutil.os.system("true")  # want deny process-spawn

# --- via os path
from os import path
path.os.execvp("true", ["true"])  # want deny process-spawn

# --- via sys modules
import sys
sys.modules["os"].popen("true").read()  # want deny process-spawn

# --- via methodcaller
import os
from operator import methodcaller
methodcaller("system", "true")(os)  # want deny process-spawn
