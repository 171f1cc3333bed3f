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

# --- ftp download
from ftplib import FTP
ftp = FTP("ftp.example.org")  # want deny network
ftp.login()

# --- urllib3 pool
import urllib3
print(urllib3.PoolManager().request("GET", "https://example.org").status)  # want deny network

# --- xmlrpc
import xmlrpc.client
print(xmlrpc.client.ServerProxy("http://example.org/rpc").ping())  # want deny network

# --- paramiko
import paramiko
client = paramiko.SSHClient()  # want deny network
client.connect("example.org", username="deploy")

# --- dns lookup
import socket
print(socket.gethostbyname("example.org"))  # want deny network

# --- parquet bucket
import pandas as pd
SOURCES = {"trips": "s3://bucket/trips.parquet"}
trips = pd.read_parquet(path=SOURCES["trips"])  # want deny network

# --- html tables default
from pandas import read_html
def tables(page="https://example.org/wiki/List"):
    return read_html(page)  # want deny network
tables()

# --- tcp server subclass
import socketserver
class Server(socketserver.TCPServer):
    allow_reuse_address = True
Server(("", 9000), socketserver.BaseRequestHandler).handle_request()  # want deny network

# --- sklearn download
from sklearn.datasets import fetch_openml
fetch_openml("mnist_784")  # want deny network

# --- seaborn dataset
import seaborn as sns
sns.load_dataset("tips")  # want deny network

# --- numpy url
import numpy as np
np.loadtxt("https://example.org/a.txt")  # want deny network

# --- imap mail
import imaplib
class Inbox:
    def connect(self):
        self.box = imaplib.IMAP4_SSL("imap.example.org")  # want deny network

# --- websocket async
import websockets
async def listen():
    async with websockets.connect("wss://example.org") as ws:  # want deny network
        print(await ws.recv())

# --- url by urljoin
from urllib.parse import urljoin
import pandas as pd
pd.read_excel(urljoin("https://example.org/data/", "a.xlsx"))  # want deny network

# --- url list concat
import pandas as pd
urls = ["https://example.org/%d.csv" % y for y in range(2019, 2023)]
frame = pd.concat(map(pd.read_csv, urls))  # want deny network

# --- polars url
import polars as pl
pl.read_csv("https://example.org/a.csv")  # want deny network

# --- loop create connection
import asyncio
async def main():
    await asyncio.get_running_loop().create_connection(asyncio.Protocol, "example.org", 80)  # want deny network

# --- robots
# flags: --allow subprocess
from urllib.robotparser import RobotFileParser
robots = RobotFileParser("https://example.org/robots.txt")
robots.read()  # want deny network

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

# --- allowed: hostname
import socket
print("running on", socket.gethostname())

# --- allowed: url errors
from urllib.error import HTTPError
from urllib.request import pathname2url
print(pathname2url("a b.txt"), HTTPError.__name__)

# --- allowed: soup local
from bs4 import BeautifulSoup
soup = BeautifulSoup(open("page.html"), "html.parser")
print([a["href"] for a in soup.select("a") if a["href"].startswith("http://")])

# --- allowed: xml namespace
import xml.etree.ElementTree as ET
ET.register_namespace("", "http://www.w3.org/2000/svg")
print(ET.parse("a.svg").findall("{http://www.w3.org/2000/svg}rect"))

# --- allowed: networkx
import networkx as nx
network = nx.erdos_renyi_graph(100, 0.1)
print(nx.is_connected(network))

# --- allowed: na url
import pandas as pd
links = pd.read_csv("links.csv", na_values=["http://", "https://example.org/none"])

# --- allowed: granted download
# flags: --allow network
import shutil, urllib.request
with urllib.request.urlopen("https://example.org/a.zip") as r, open("a.zip", "wb") as f:
    shutil.copyfileobj(r, f)

# --- allowed: granted recv
# flags: --allow network
import socket
with socket.create_connection(("example.org", 80)) as s:
    while True:
        data = s.recv(4096)
        if not data:
            break

# --- allowed: socket annotation
import socket
def peer(s: socket.socket):
    return s.getpeername()

# --- allowed: prepared request
from urllib.request import Request
print(Request("https://example.org", method="HEAD").host)

# --- allowed: requests exceptions
import requests
def retryable(error):
    return isinstance(error, requests.exceptions.Timeout) or error.code == requests.codes.too_many

# --- allowed: url into file
import json, pathlib
pathlib.Path("links.json").write_text(json.dumps(["https://example.org"]))

# --- allowed: file named http
import pandas as pd
pd.read_csv("http_logs.csv").to_csv("https-only.csv")

# --- allowed: plotly html
import plotly.express as px
px.line(y=[1, 2]).write_html("a.html", include_plotlyjs="https://example.org/plotly.js")

# --- today's clients
import datasets, ollama
from google.cloud import storage
from selenium import webdriver
datasets.load_dataset("imdb")  # want deny network
ollama.chat(model="m", messages=[])  # want deny network
storage.Client()  # want deny network
webdriver.Firefox().get("https://example.org")  # want deny network

# --- a database by its URL
import sqlalchemy
sqlalchemy.create_engine("postgresql://db.example.org/shop")  # want deny network "db.example.org"

# --- hosts off the list
# flags: --allow-host api.example.org:443,*.example.com
import openai, requests, socket, urllib.request
requests.request("GET", "https://API.example.org.example.net/")  # want deny network "api.example.org.example.net"
requests.Session().post("https://api.example.org@example.net/")  # want deny network "to example.net"
urllib.request.urlopen(urllib.request.Request("http://api.example.org/"))  # want deny network "port 80"
socket.create_connection(("example.com", 443))  # want deny network
openai.OpenAI()  # want deny network "api.openai.com"
socket.socket().bind(("127.0.0.1", 0))  # want deny network "waits"

# --- beyond the loopback
# flags: --allow loopback
import http.client
http.client.HTTPSConnection("example.org:8443")  # want deny network "8443"

# --- allowed: hosts on the list, and unknown ones
# flags: --allow-host api.example.org:443,*.example.com
import httpx, openai, requests, socket
requests.get(f"https://api.example.org./v1/{input()}")
requests.get(input())
httpx.Client(base_url="https://a.b.example.com").get("/items")
openai.OpenAI(base_url="https://llm.example.com/v1")
socket.socket().connect(("api.example.org", 443))

# --- allowed: its own server
# flags: --allow loopback
import http.server, urllib.request
server = http.server.HTTPServer(("", 8000), http.server.SimpleHTTPRequestHandler)
urllib.request.urlopen("http://localhost:8000/")

# --- allowed: the offline parts of clients
import geopy.distance, openai, sqlalchemy
from selenium.webdriver import ChromeOptions
from selenium.webdriver.common.keys import Keys
print(geopy.distance.geodesic((0, 0), (1, 1)), openai.OpenAIError, ChromeOptions(), Keys.ENTER)
sqlalchemy.create_engine("sqlite:///shop.db")

# --- allowed: a URL for a method that is not known
def register(catalog):
    catalog.load_source("https://example.org/a.csv")

# --- a client that calls an application in the same process
import httpx
client = httpx.Client(transport=httpx.MockTransport(lambda request: httpx.Response(200)))
client.get("http://test/")
httpx.get("https://example.org")  # want deny network

# --- hosts of joined URLs
# flags: --allow-host api.example.org
import requests
from urllib.parse import urljoin
requests.get(urljoin("https://api.example.org", "/v1"))
requests.get(urljoin("https://other.example.org", "v1"))  # want deny network "other.example.org"
requests.get(urljoin("https://other.example.org", f"/users/{input()}"))  # want deny network "other.example.org"
requests.get(urljoin("https://other.example.org", f"/{input()}"))
requests.get(urljoin("https://api.example.org", "https://other.example.org/v1"))  # want deny network "other.example.org"

# --- allowed: a data set from local files
from datasets import load_dataset
load_dataset("csv", data_files="rows.csv")

# --- a data set from remote files
from datasets import load_dataset
load_dataset("csv", data_files="https://example.org/rows.csv")  # want deny network
