# flags: --allow network
import requests
from requests import post as send

URL = "https://example.org"
OPTIONS = {"timeout": 5}

requests.get(URL, timeout=10)
requests.get(URL, **OPTIONS)

send(URL)  # want deny request-timeout
requests.get(URL, timeout=None)  # want deny request-timeout
with requests.Session() as session:
    session.get(URL)  # want deny request-timeout
