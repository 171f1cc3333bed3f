# --- urlopen
from urllib import request
body = request.urlopen("https://example.org").read()  # want deny network

# --- raw socket
import socket
with socket.socket(socket.AF_INET, socket.SOCK_STREAM) as s:  # want deny network
    s.connect(("example.org", 80))

# --- smtp
import smtplib
with smtplib.SMTP("mail.example.org", 587) as server:  # want deny network
    server.sendmail("a@example.org", "b@example.org", "hi")

# --- aiohttp session
import aiohttp
async def fetch(url):
    async with aiohttp.ClientSession() as s:  # want deny network
        async with s.get(url) as r:
            return await r.text()

# --- pandas built url
import pandas as pd
BASE = "https://example.org"
def load(year):
    return pd.read_json(f"{BASE}/{year}.json")  # want deny network

# --- asyncio connection
import asyncio
async def ping():
    reader, writer = await asyncio.open_connection("example.org", 7)  # want deny network

# --- http server
from http.server import HTTPServer, SimpleHTTPRequestHandler
HTTPServer(("", 8000), SimpleHTTPRequestHandler).serve_forever()  # want deny network

# --- allowed: urlencode
import urllib.parse
print("https://example.org/?" + urllib.parse.urlencode({"q": "a b"}))

# --- allowed: http status
from http import HTTPStatus
from http.cookies import SimpleCookie
print(HTTPStatus.OK.phrase, SimpleCookie("a=b"))

# --- allowed: email message
from email.message import EmailMessage
m = EmailMessage()
m["To"] = "a@example.org"
print(m.as_string())

# --- allowed: inet aton
import ipaddress, socket
print(socket.inet_aton("192.0.2.1"), socket.htons(80), ipaddress.ip_network("192.0.2.0/24"))

# --- allowed: url column
import pandas as pd
df = pd.DataFrame({"url": ["https://example.org/a"]})
print(df[df.url.str.startswith("https://")])

# --- allowed: read html text
import io, pandas as pd
pd.read_csv(io.StringIO("url\nhttps://example.org"))

# --- allowed: sqlite
import sqlite3
db = sqlite3.connect(":memory:")
db.execute("create table t(a)")
db.executemany("insert into t values (?)", [(i,) for i in range(1000)])

# --- allowed: session granted
# flags: --allow network
import requests
with requests.Session() as s, open("report.csv", "rb") as f:
    s.post("https://example.org", files={"f": f})
