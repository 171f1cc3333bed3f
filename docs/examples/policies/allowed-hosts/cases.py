# flags: --allow network
import socket

import pandas as pd
import requests

BASE = "https://api.example.org"

requests.get(f"{BASE}/orders/{input()}")
socket.create_connection(("db.internal.example.org", 5432))

requests.get("https://api.example.org.example.net/")  # want deny allowed-hosts
requests.Session().post("https://example.net/upload")  # want deny allowed-hosts
pd.read_csv("https://example.net/prices.csv")  # want deny allowed-hosts
requests.get(input())  # want deny allowed-hosts "not known"
