# --- dump environment
import os
for key, value in sorted(os.environ.items()):  # want warn environment-secrets
    print(key, value)

# --- getenv password
from os import getenv
password = getenv("DB_PASSWORD", "")  # want warn environment-secrets "DB_PASSWORD"

# --- dotenv read
from pathlib import Path
settings = Path(".env").read_text().splitlines()  # want warn environment-secrets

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
