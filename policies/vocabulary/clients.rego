# METADATA
# description: The names that use the network, by how each is told where to connect.
package gate.clients

verbs := ["delete", "get", "head", "options", "patch", "post", "put", "request"]

# Making one of these connects nowhere. Its methods are given URLs.
sessions := {
	"aiohttp.ClientSession", "httplib2.Http", "httpx.AsyncClient", "httpx.Client", "requests.Session",
	"urllib3.PoolManager", "urllib3.ProxyManager",
}

requests contains concat(".", [module, verb]) if {
	some module in ["httpx", "requests"]
	some verb in verbs
}

by_url := {
	"aiohttp.request", "asyncpg.connect", "asyncpg.create_pool", "elasticsearch.AsyncElasticsearch",
	"elasticsearch.Elasticsearch", "gradio_client.Client", "httpx.stream", "motor.motor_asyncio.AsyncIOMotorClient",
	"neo4j.GraphDatabase.driver", "pymongo.AsyncMongoClient", "redis.Redis.from_url", "redis.asyncio.from_url",
	"redis.from_url", "trafilatura.fetch_url", "urllib.request.urlopen", "urllib.request.urlretrieve",
	"urllib3.connection_from_url", "urllib3.request", "websocket.WebSocketApp", "websocket.create_connection",
	"websockets.asyncio.client.connect", "websockets.connect", "websockets.sync.client.connect", "wget.download",
	"xmlrpc.client.ServerProxy",
}

by_host := {
	"MySQLdb.connect", "aiomysql.connect", "aiosmtplib.SMTP", "asyncio.open_connection", "asyncssh.connect",
	"cassandra.cluster.Cluster", "chromadb.HttpClient", "clickhouse_connect.get_client", "cx_Oracle.connect",
	"fabric.Connection", "ftplib.FTP", "ftplib.FTP_TLS", "grpc.insecure_channel", "grpc.secure_channel",
	"http.client.HTTPConnection", "http.client.HTTPSConnection", "imaplib.IMAP4", "imaplib.IMAP4_SSL",
	"kafka.KafkaProducer", "ldap3.Server", "logging.handlers.DatagramHandler", "logging.handlers.HTTPHandler",
	"logging.handlers.SMTPHandler", "logging.handlers.SocketHandler", "mariadb.connect", "mysql.connector.connect",
	"nntplib.NNTP", "oracledb.connect", "paramiko.Transport", "pg8000.connect", "poplib.POP3", "poplib.POP3_SSL",
	"psycopg.AsyncConnection.connect", "psycopg.connect", "psycopg2.connect", "pymongo.MongoClient",
	"pymssql.connect", "pymysql.connect", "redis.Redis", "redis.StrictRedis", "redis.asyncio.Redis", "smtplib.LMTP",
	"smtplib.SMTP", "smtplib.SMTP_SSL", "socket.create_connection", "socket.getaddrinfo", "socket.gethostbyname",
	"socket.gethostbyname_ex", "ssl.get_server_certificate", "telnetlib.Telnet", "urllib3.HTTPConnectionPool",
	"urllib3.HTTPSConnectionPool",
}

listeners := {
	"aiohttp.web.run_app", "asyncio.EventLoop.create_server", "asyncio.start_server", "flask.Flask.run",
	"http.server.HTTPServer", "http.server.ThreadingHTTPServer", "http.server.test", "socket.create_server",
	"socketserver.ForkingTCPServer", "socketserver.ForkingUDPServer", "socketserver.TCPServer",
	"socketserver.ThreadingTCPServer", "socketserver.ThreadingUDPServer", "socketserver.UDPServer", "uvicorn.run",
	"websockets.serve", "wsgiref.simple_server.make_server", "xmlrpc.server.SimpleXMLRPCServer",
}

# These have a host of their own, unless a keyword gives another. * is one that is not known.
services := {
	"api.anthropic.com": {
		"anthropic.Anthropic", "anthropic.AsyncAnthropic", "anthropic.Client",
		"langchain_anthropic.ChatAnthropic",
	},
	"api.github.com": {"github.Github"},
	"api.groq.com": {"groq.AsyncGroq", "groq.Groq", "langchain_groq.ChatGroq"},
	"api.openai.com": {
		"langchain_openai.ChatOpenAI", "langchain_openai.OpenAI", "langchain_openai.OpenAIEmbeddings",
		"openai.AsyncOpenAI", "openai.ChatCompletion.create", "openai.Client", "openai.Completion.create",
		"openai.Embedding.create", "openai.OpenAI", "openai.chat.completions.create", "openai.completions.create",
		"openai.embeddings.create", "openai.images.generate", "openai.responses.create",
	},
	"api.sendgrid.com": {"sendgrid.SendGridAPIClient"},
	"huggingface.co": {
		"huggingface_hub.HfApi", "huggingface_hub.hf_hub_download", "huggingface_hub.login",
		"huggingface_hub.snapshot_download",
	},
	"nominatim.openstreetmap.org": {"geopy.Nominatim", "geopy.geocoders.Nominatim"},
	"raw.githubusercontent.com": {"nltk.download", "seaborn.load_dataset"},
	"*": {
		"aioboto3.Session", "anthropic.AnthropicBedrock", "anthropic.AnthropicVertex", "azure.cosmos.CosmosClient",
		"azure.keyvault.secrets.SecretClient", "azure.storage.blob.BlobClient",
		"azure.storage.blob.BlobServiceClient", "azure.storage.blob.BlobServiceClient.from_connection_string",
		"boto3.client", "boto3.resource", "ccxt.binance", "cohere.Client", "cohere.ClientV2",
		"confluent_kafka.Consumer", "confluent_kafka.Producer", "databricks.sql.connect", "datasets.load_dataset",
		"ddgs.DDGS", "discord.Client", "duckduckgo_search.DDGS", "firebase_admin.initialize_app", "gdown.download",
		"geocoder.google", "geocoder.ip", "geocoder.osm", "geopy.geocoders.ArcGIS", "geopy.geocoders.Bing",
		"geopy.geocoders.GoogleV3", "geopy.geocoders.MapBox", "geopy.geocoders.OpenCage", "geopy.geocoders.Photon",
		"google.cloud.bigquery.Client", "google.cloud.firestore.Client", "google.cloud.pubsub_v1.PublisherClient",
		"google.cloud.secretmanager.SecretManagerServiceClient", "google.cloud.storage.Client", "google.genai.Client",
		"google.generativeai.GenerativeModel", "googleapiclient.discovery.build", "googlemaps.Client",
		"googletrans.Translator", "gspread.authorize", "gspread.service_account", "gtts.gTTS",
		"huggingface_hub.InferenceClient", "kafka.KafkaConsumer", "kagglehub.dataset_download",
		"langchain_google_genai.ChatGoogleGenerativeAI", "langchain_ollama.ChatOllama",
		"langchain_openai.AzureChatOpenAI", "litellm.acompletion", "litellm.completion", "litellm.embedding",
		"minio.Minio", "mistralai.Mistral", "ollama.AsyncClient", "ollama.Client", "ollama.chat", "ollama.embed",
		"ollama.embeddings", "ollama.generate", "ollama.pull", "openai.AsyncAzureOpenAI", "openai.AzureOpenAI",
		"openml.datasets.get_dataset", "osmnx.geocode", "osmnx.graph_from_place", "pandas_datareader.DataReader",
		"pandas_datareader.data.DataReader", "pika.BlockingConnection", "pinecone.Pinecone",
		"playwright.async_api.async_playwright", "playwright.sync_api.sync_playwright", "praw.Reddit",
		"psycopg2.pool.SimpleConnectionPool", "psycopg2.pool.ThreadedConnectionPool", "pyodbc.connect",
		"pyppeteer.launch", "pytube.YouTube", "replicate.run", "s3fs.S3FileSystem", "scrapy.crawler.CrawlerProcess",
		"selenium.webdriver.Chrome", "selenium.webdriver.ChromiumEdge", "selenium.webdriver.Edge",
		"selenium.webdriver.Firefox", "selenium.webdriver.Ie", "selenium.webdriver.Remote",
		"selenium.webdriver.Safari", "selenium.webdriver.chrome.webdriver.WebDriver",
		"selenium.webdriver.firefox.webdriver.WebDriver", "sklearn.datasets.fetch_20newsgroups",
		"sklearn.datasets.fetch_20newsgroups_vectorized", "sklearn.datasets.fetch_california_housing",
		"sklearn.datasets.fetch_covtype", "sklearn.datasets.fetch_kddcup99", "sklearn.datasets.fetch_lfw_people",
		"sklearn.datasets.fetch_olivetti_faces", "sklearn.datasets.fetch_openml", "sklearn.datasets.fetch_rcv1",
		"slack_sdk.WebClient", "snowflake.connector.connect", "statsmodels.api.datasets.get_rdataset",
		"supabase.create_client", "tavily.TavilyClient", "telegram.Bot", "tensorflow_datasets.load",
		"together.Together", "tweepy.API", "tweepy.Client", "twilio.rest.Client", "ucimlrepo.fetch_ucirepo",
		"undetected_chromedriver.Chrome", "vertexai.init", "wandb.init", "wikipedia.page", "wikipedia.search",
		"wikipedia.summary", "yfinance.Ticker", "yfinance.download", "yt_dlp.YoutubeDL",
	},
}

# With these, the host is named later or not at all.
others := {
	"asyncio.EventLoop.create_connection", "asyncio.EventLoop.getaddrinfo", "boto3.Session", "dns.resolver",
	"logging.handlers.SysLogHandler", "mechanize.Browser", "multiprocessing.connection.Client",
	"multiprocessing.connection.Listener", "openai.Audio", "openai.Image", "openai.audio", "openai.files",
	"openai.models", "openai.moderations", "paho.mqtt.client.Client", "paramiko.SSHClient", "pycurl.Curl", "scapy",
	"socket.gethostbyaddr", "socket.getnameinfo", "socket.socket", "stripe.Charge", "stripe.Customer",
	"stripe.PaymentIntent", "stripe.StripeClient", "torch.hub", "urllib.request.FancyURLopener",
	"urllib.request.OpenerDirector", "urllib.request.URLopener", "urllib.request.build_opener",
	"urllib.robotparser.RobotFileParser.read", "websocket.WebSocket", "websockets.sync", "zmq.Context",
}

names := union({sessions, requests, by_url, by_host, listeners, others, union({listed | some listed in services})})

# These may as well open a file, so only a host that they name counts.
engines := {
	"feedparser.parse", "sqlalchemy.create_engine", "sqlalchemy.ext.asyncio.create_async_engine",
	"sqlmodel.create_engine",
}

url_methods contains concat(".", [session, verb]) if {
	some session in sessions
	some verb in array.concat(verbs, ["stream", "urlopen", "ws_connect"])
}

other_url_methods := {
	"mechanize.Browser.open", "selenium.webdriver.Chrome.get", "selenium.webdriver.Edge.get",
	"selenium.webdriver.Firefox.get", "selenium.webdriver.Remote.get", "torch.hub.download_url_to_file",
	"torch.hub.load_state_dict_from_url", "urllib.request.build_opener.open", "websocket.WebSocket.connect",
}

host_methods := {
	"ftplib.FTP.connect", "paho.mqtt.client.Client.connect", "paramiko.SSHClient.connect", "smtplib.SMTP.connect",
	"socket.socket.connect", "socket.socket.connect_ex", "socket.socket.sendto",
}

connections := object.union(services, {
	"url": union({requests, by_url, engines, url_methods, other_url_methods}),
	"host": by_host | host_methods,
	"listen": listeners | {"socket.socket.bind"},
	"base": sessions,
})
