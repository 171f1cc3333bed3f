# --- attribute of a session
# flags: --profile project
import requests
session = requests.Session()
session.verify = False  # want warn tls-disabled

# --- through a constant
# flags: --profile project
import httpx
VERIFY = False
client = httpx.AsyncClient(verify=VERIFY)  # want warn tls-disabled

# --- session that was made elsewhere
def fetch(session, url):
    return session.get(url, verify=False)  # want warn tls-disabled

# --- one finding for a context
import ssl
context = ssl.create_default_context()
context.check_hostname = False
context.verify_mode = ssl.CERT_NONE  # want warn tls-disabled

# --- connector
# flags: --profile project
import aiohttp
connector = aiohttp.TCPConnector(ssl=False)  # want warn tls-disabled

# --- pool
# flags: --profile project
import urllib3
pool = urllib3.PoolManager(cert_reqs="CERT_NONE")  # want warn tls-disabled

# --- command
# flags: --profile project
import subprocess
subprocess.run(["curl", "-sk", "https://example.org"])  # want warn tls-disabled

# --- allowed: a private authority
# flags: --profile project
import requests
requests.get("https://example.org", verify="/etc/ssl/corp.pem")
requests.get("https://example.org", verify=True)

# --- allowed: the caller's choice
# flags: --profile project
import requests
def fetch(url, verify=True):
    return requests.get(url, verify=verify)

# --- allowed: another kind of verifying
def copy(archive, source):
    verify = False
    archive.add_file(source, verify=False)

# --- allowed: a strict context
import ssl
context = ssl.create_default_context()
context.check_hostname = True
context.verify_mode = ssl.CERT_REQUIRED

# --- allowed: no TLS at all
# flags: --profile project
import redis
cache = redis.Redis(host="localhost", ssl=False)

# --- allowed: a test for the mode
import ssl
def is_lax(context):
    return context.verify_mode == ssl.CERT_NONE

# --- through the environment
import os
os.environ["PYTHONHTTPSVERIFY"] = "0"  # want warn tls-disabled

# --- redis takes None for no checks
# flags: --profile project
import redis
redis.Redis(ssl=True, ssl_cert_reqs=None)  # want warn tls-disabled
