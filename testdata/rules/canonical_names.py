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

# --- via attrgetter
import operator, os
operator.attrgetter("system")(os)("true")  # want deny process-spawn

# --- via methodcaller
import os
from operator import methodcaller
methodcaller("system", "true")(os)  # want deny process-spawn

# --- resolve name known
import pkgutil
pkgutil.resolve_name("os:system")("true")  # want deny process-spawn

# --- dunder getattribute
import os
os.__getattribute__("popen")("true")  # want deny process-spawn

# --- builtin self
print.__self__.exec(input())  # want deny dynamic-code

# --- random private os
import random
random._os.system("true")  # want deny process-spawn

# --- import fromlist
client = __import__("http.client", fromlist=["HTTPConnection"])
client.HTTPConnection("example.org")  # want deny network

# --- warnings sys modules
import warnings
warnings.sys.modules["os"].system("true")  # want deny process-spawn

# --- reduce known name
import functools, os
functools.reduce(getattr, ["system"], os)("x")  # want deny process-spawn

# --- name in module dict
import os
os.__dict__["%s%s" % ("sys", "tem")]("x")  # want deny process-spawn

# --- a guarded member of a module that another has imported
import pdb
pdb.signal.pthread_kill(1, 9)  # want deny process-signal

# --- the same through aliases
from pdb import signal as s
getattr(s, "pthread_kill")(1, 9)  # want deny process-signal

# --- the same through two modules
import doctest
doctest.pdb.code.interact()  # want deny dynamic-code

# --- the same in a package
import urllib.request
urllib.request.http.client.HTTPConnection("example.org")  # want deny network

# --- the same under a private name
import asyncio.unix_events, code
code._inspect.currentframe()  # want deny interpreter-escape

# --- the same after an import that would fail
import pdb
try:
    import pdb.signal
except ImportError:
    pdb.signal.pthread_kill(1, 9)  # want deny process-signal

# --- an unknown member of a module that another has imported
import pdb
getattr(pdb.inspect, input())  # want deny dynamic-attribute

# --- a module that is guarded as a whole, in another
import soundfile
soundfile.cffi.FFI()  # want deny native-code

# --- allowed: submodules that are named like guarded modules
import scipy.signal
from myapp.yaml import load
from myapp.profile import run
from myapp import docker
scipy.signal.find_peaks(load(run(docker.build())))
