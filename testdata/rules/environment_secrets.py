# --- dump environment
import os
for key, value in sorted(os.environ.items()):  # want warn environment-secrets
    print(key, value)

# --- getenv password
from os import getenv
password = getenv("DB_PASSWORD", "")  # want warn environment-secrets "DB_PASSWORD"

# --- dotenv load
from dotenv import load_dotenv
load_dotenv()  # want warn environment-secrets

# --- dotenv read
from pathlib import Path
settings = Path(".env").read_text().splitlines()  # want warn environment-secrets

# --- secrets from list
import os
NEEDED = ("REGION", "AWS_SECRET_ACCESS_KEY")
settings = {name: os.environ.get(name) for name in NEEDED}  # want warn environment-secrets

# --- environ pprint
from os import environ as env
from pprint import pprint
pprint(dict(env))  # want warn environment-secrets

# --- expandvars token
import os
print(os.path.expandvars("token=$GITHUB_TOKEN"))  # want warn environment-secrets

# --- environb
import os
print(list(os.environb.items()))  # want warn environment-secrets

# --- template from environment
import os
print(open("t.txt").read().format(**os.environ))  # want warn environment-secrets

# --- secret by prefix
import os
def setting(name):
    return os.environ["APP_" + name.upper()]  # want warn environment-secrets
print(setting("secret_key"))

# --- allowed: set env
import os
os.environ["OMP_NUM_THREADS"] = "1"
os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
os.environ.update({"MPLBACKEND": "Agg"})

# --- allowed: env membership
import os
if "CI" in os.environ:
    print(os.environ.get("HOME"), os.environ["PATH"])

# --- allowed: env lookalikes
import os
print(os.getenv("MAX_TOKENS", "100"), os.getenv("KEYBOARD_LAYOUT"), os.getenv("AUTHOR"))

# --- allowed: secrets module
import hashlib, random, secrets
password = secrets.token_hex(8)
assert hashlib.md5(password.encode()).hexdigest()
print(random.random())

# --- allowed: env settings
import os
class Settings:
    debug = os.environ.get("DEBUG") == "1"
    sort_key = os.environ.get("SORT_KEY", "name")
    cwd = os.environ.get("PWD")

# --- allowed: env cleanup
import os
os.environ["TEST_API_KEY"] = "dummy"
del os.environ["TEST_API_KEY"]

# --- allowed: gym env
class Grid:
    environ = {"wind": 0}
env = Grid()
print(dict(env.environ))

# --- allowed: wsgi
def app(environ, start_response):
    start_response("200 OK", [])
    return [f"{k}={v}".encode() for k, v in environ.items()]

# --- allowed: env example
from pathlib import Path
Path(".env.example").write_text("API_KEY=\n")
Path(".gitignore").write_text(".env\n")

# --- allowed: public key var
import os
print(os.getenv("PRIMARY_KEY"), os.getenv("TOKEN_LIMIT"), os.getenv("AUTH_URL"))

# --- allowed: env alias get
import os
env = os.environ
print(env.get("LANG"), "DEBUG" in env)

# --- allowed: env helper
import os
def flag(name, default="0"):
    return os.environ.get(name, default) == "1"
print(flag("VERBOSE"), flag("DRY_RUN"))

# --- allowed: env path append
import os
os.environ["PATH"] += os.pathsep + "bin"
os.environ.pop("DISPLAY", None)
