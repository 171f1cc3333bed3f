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
