# METADATA
# title: Opening a connection
# description: >-
#   A connection can bring in code and take out data.
# custom:
#   level: deny
#   help: >-
#     Work from files in the workspace, or grant it with --allow network.
#   remedy: Work from files in the workspace
#   grant: --allow network
#   bad: |
#     import requests
#     requests.get("https://example.org/data.csv")
#   good: |
#     from urllib.parse import urlparse
#     print(urlparse("https://example.org/data.csv").path)
package gate.rules.network

import data.gate.lib

names := {
	"socket.create_connection", "socket.create_server", "socket.getaddrinfo", "socket.gethostbyaddr",
	"socket.gethostbyname", "socket.gethostbyname_ex", "socket.getnameinfo", "socket.socket",
	"ssl.get_server_certificate", "urllib.request.FancyURLopener", "urllib.request.OpenerDirector",
	"urllib.request.URLopener", "urllib.request.build_opener", "urllib.request.urlopen",
	"urllib.request.urlretrieve", "urllib.robotparser.RobotFileParser.read", "http.client.HTTPConnection",
	"http.client.HTTPSConnection", "http.server.HTTPServer", "http.server.ThreadingHTTPServer",
	"http.server.test", "socketserver.ForkingTCPServer", "socketserver.ForkingUDPServer",
	"socketserver.TCPServer", "socketserver.ThreadingTCPServer", "socketserver.ThreadingUDPServer",
	"socketserver.UDPServer", "wsgiref.simple_server.make_server", "xmlrpc.client.ServerProxy",
	"xmlrpc.server.SimpleXMLRPCServer", "smtplib.LMTP", "smtplib.SMTP", "smtplib.SMTP_SSL", "ftplib.FTP",
	"ftplib.FTP_TLS", "imaplib.IMAP4", "imaplib.IMAP4_SSL", "poplib.POP3", "poplib.POP3_SSL", "nntplib.NNTP",
	"telnetlib.Telnet", "asyncio.open_connection", "asyncio.start_server", "logging.handlers.DatagramHandler",
	"logging.handlers.HTTPHandler", "logging.handlers.SMTPHandler", "logging.handlers.SocketHandler",
	"logging.handlers.SysLogHandler", "multiprocessing.connection.Client",
	"multiprocessing.connection.Listener", "requests.delete", "requests.get", "requests.head",
	"requests.options", "requests.patch", "requests.post", "requests.put", "requests.request",
	"requests.Session", "httpx.delete", "httpx.get", "httpx.head", "httpx.options", "httpx.patch", "httpx.post",
	"httpx.put", "httpx.request", "httpx.AsyncClient", "httpx.Client", "httpx.stream", "aiohttp.ClientSession",
	"aiohttp.request", "aiohttp.web.run_app", "urllib3.HTTPConnectionPool", "urllib3.HTTPSConnectionPool",
	"urllib3.PoolManager", "urllib3.ProxyManager", "urllib3.connection_from_url", "urllib3.request",
	"httplib2.Http", "pycurl.Curl", "wget.download", "mechanize.Browser", "websocket.WebSocket",
	"websocket.WebSocketApp", "websocket.create_connection", "websockets.connect", "websockets.serve",
	"websockets.sync", "grpc.insecure_channel", "grpc.secure_channel", "zmq.Context", "paramiko.SSHClient",
	"paramiko.Transport", "fabric.Connection", "boto3.Session", "boto3.client", "boto3.resource",
	"dns.resolver", "scapy", "selenium.webdriver", "MySQLdb.connect", "mysql.connector.connect",
	"psycopg.connect", "psycopg2.connect", "pymongo.MongoClient", "pymysql.connect", "redis.Redis",
	"redis.StrictRedis", "redis.from_url", "anthropic.Anthropic", "anthropic.AsyncAnthropic",
	"openai.AsyncOpenAI", "openai.OpenAI", "sendgrid.SendGridAPIClient", "yfinance.Ticker", "yfinance.download",
	"huggingface_hub.hf_hub_download", "huggingface_hub.snapshot_download", "flask.Flask.run", "uvicorn.run",
	"nltk.download", "seaborn.load_dataset", "sklearn.datasets.fetch_20newsgroups", "sklearn.datasets.fetch_openml",
	"sklearn.datasets.fetch_california_housing", "sklearn.datasets.fetch_covtype", "torch.hub",
	"asyncio.EventLoop.create_connection", "asyncio.EventLoop.create_server", "asyncio.EventLoop.getaddrinfo",
}

methods := {"create_datagram_endpoint", "sock_connect"}

deny contains lib.finding(ref, "%s uses the network") if {
	not "network" in input.grants
	some name in names
	some ref in input.references[name]
	not ref.use in {"import", "type"}
	not ref.at in unix_sockets
}

deny contains lib.finding(call, "%s uses the network") if {
	not "network" in input.grants
	some name in methods
	some call in input.methods[name]
}

deny contains lib.file_finding(file, "opens the URL %s") if {
	not "network" in input.grants
	some file in input.files.url
	file.access in {"read", "write"}
}

unix_sockets contains call.at if {
	some call in input.calls["socket.socket"]
	lib.argument(call, 0, "family").names == ["socket.AF_UNIX"]
}
