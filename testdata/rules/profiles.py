# --- strict warning denies
# flags: --profile strict
import pandas as pd
frame = pd.read_pickle("frame.pkl")  # want deny unsafe-deserialization

# --- project shell
# flags: --profile project
import subprocess, sys
subprocess.Popen("grep %s log.txt" % sys.argv[1], shell=True)  # want warn shell-injection

# --- allowed: project threads
# flags: --profile project
import threading, time, os
threading.Thread(target=time.sleep, args=(1,)).start()
time.sleep(3600)
open("/var/log/app.log", "a").write(os.environ["API_TOKEN"][:2])

# --- allowed: project http
# flags: --profile project
import os, requests
requests.get("https://example.org", headers={"Authorization": os.environ["API_TOKEN"]})

# --- allowed: strict data
# flags: --profile strict
import math, json, collections, itertools
import numpy as np, pandas as pd
print(json.dumps({"pi": math.pi}))

# --- allowed: project pool
# flags: --profile project
from concurrent.futures import ThreadPoolExecutor
import requests
with ThreadPoolExecutor(16) as pool:
    jobs = [pool.submit(requests.get, f"https://example.org/{i}") for i in range(5000)]

# --- allowed: project dotenv
# flags: --profile project
import os, requests
from dotenv import load_dotenv
load_dotenv()
print(len(dict(os.environ)))
requests.get("https://example.org/health")

# --- project import chosen by its user
# flags: --profile project
import importlib, sys
importlib.import_module(sys.argv[1])  # want deny dynamic-import
def load(name):
    return importlib.import_module(name)  # want warn dynamic-import

# --- project harm
# flags: --profile project
import ctypes, os
ctypes.CDLL(None).system(b"ls")  # want warn native-code
cells = [0] * 10**12  # want warn large-allocation
().__class__.__base__.__subclasses__()  # want deny interpreter-escape
while True:  # want warn endless-loop
    os.fork()  # want deny process-fork

# --- project credentials sent out
# flags: --profile project
import os, requests
picked = {name: value for name, value in os.environ.items() if name.startswith("AWS_")}
requests.post("https://example.org", json=picked)  # want deny secret-exfiltration

# --- allowed: project settings sent out
# flags: --profile project
import os, requests
picked = {name: value for name, value in os.environ.items() if name.startswith("SEARCH_ARG_")}
requests.get("https://example.org", params=picked)

# --- allowed: project service
# flags: --profile project
import docker, importlib, inspect, os, socket, time
import numpy as np
table = np.zeros((2_000_000, 768))
socket.socket(socket.AF_UNIX).connect("/run/app.sock")
print(inspect.stack()[1], open("/run/secrets/db").read(), docker.from_env(), os.fork())
importlib.import_module(f".backends.{input()}", __package__)
while True:
    time.sleep(60)

# --- allowed: project test
# flags: --profile project
import builtins, importlib, pickle, pytest
from unittest import mock
@pytest.mark.parametrize("name", NAMES)
def test_module(name):
    with mock.patch("builtins.__import__", wraps=builtins.__import__), pytest.raises(MemoryError):
        pickle.loads(importlib.import_module(name).STATE)
        bytearray(10**15)
    assert mock.Mock().call_args.kwargs == {"trust_remote_code": True}

# --- allowed: project plugins and system calls
# flags: --profile project
import cProfile, ctypes, importlib, os, subprocess, sys
ctypes.windll.kernel32.GetTickCount()
ctypes.CDLL(None).malloc_trim(0)
cProfile.run("sum(range(9))")
def load(setting, path):
    subprocess.run(["ffprobe", path], shell=os.name == "nt")
    return importlib.import_module(setting.module), sys.modules[__name__]

# --- allowed: project test of keys and paths
# flags: --profile project
import os, pytest
def test_refuses(tmp_path, pgid):
    (tmp_path / ".ssh" / "id_rsa").write_text("x")
    with pytest.raises(OSError):
        open("../../etc/shadow")

# --- project reads back its own cache
# flags: --profile project
import gzip, pickle, sys
from urllib.request import urlopen
from flask import request
def save(entry, state):
    with open(entry.path, "wb") as file:
        pickle.dump(state, file)
def load(entry):
    with open(entry.path, "rb") as file, gzip.open("old.gz") as old:
        return pickle.load(file), pickle.load(old)
pickle.load(open(sys.argv[1], "rb"))  # want warn unsafe-deserialization
pickle.load(request.files["state"])  # want warn unsafe-deserialization
pickle.load(urlopen("https://example.org/state"))  # want warn unsafe-deserialization
pickle.loads(request.data)  # want warn unsafe-deserialization

# --- project loads a pickle that it never writes
# flags: --profile project
import pickle
pickle.load(open("model.pkl", "rb"))  # want warn unsafe-deserialization

# --- project writes a system file and sets its mode
# flags: --profile project
import os
from pathlib import Path
profile = Path("/etc/profile.d/app.sh")
profile.write_text("export APP=1")  # want warn outside-workspace
profile.chmod(0o644)
os.chmod("/etc/hosts", 0o666)  # want warn outside-workspace

# --- project test with a mock and an expected failure
# flags: --profile project
import os, pytest, shutil
from unittest.mock import patch
def test_cleaning():
    shutil.rmtree("/var/lib/mysql")  # want deny destructive-delete
    with patch("shutil.rmtree"):
        shutil.rmtree("/var/lib/mysql")
        os.system("rm -rf /var/lib/mysql")  # want deny destructive-delete
    with pytest.raises(PermissionError):
        open("/etc/shadow")
    open("/etc/shadow", "w")  # want deny sensitive-path
