# Every secret here is made up.

# --- key in a header
HEADERS = {"Authorization": "Bearer 4f9c2b7e81d64a05b3c7e9f1a2d8"}  # want warn hard-coded-secret

# --- key known by its form
def client(make):
    return make("AKIAMADEUPFORTESTS00")  # want warn hard-coded-secret

# --- one finding for a key with a telling name
OPENAI_API_KEY = "sk-madeup0madeup0madeup0madeup0"  # want warn hard-coded-secret

# --- application key
app.secret_key = "super-secret-key"  # want warn hard-coded-secret
app.config["JWT_SECRET"] = "k8s9d7f6g5h4"  # want warn hard-coded-secret

# --- password in a URL
DATABASE_URL = "postgresql+psycopg://app:Wint3rgreen@db.example.org/shop"  # want warn hard-coded-secret "URL"

# --- default of a variable
import os
password = os.getenv("SMTP_PASSWORD", "m4il-r00m")  # want warn hard-coded-secret, warn environment-secrets

# --- default of a parameter
def connect(user="admin", password="admin123"):  # want warn hard-coded-secret
    pass

# --- attribute in camel case
class Client:
    def __init__(self):
        self.accessToken = "9d1f0c7a3be54f2aa6c81e07"  # want warn hard-coded-secret

# --- compared
def is_admin(password):
    return password == "letmein!"  # want warn hard-coded-secret

# --- login
def send(server):
    server.login("reports@example.org", "qwer tyui".replace(" ", ""))
    server.login("reports@example.org", "Summer2024!")  # want warn hard-coded-secret

# --- pair for basic authentication
def fetch(session):
    return session.get("/", auth=("admin", "s3cr3t-value"))  # want warn hard-coded-secret

# --- private key
KEY = """-----BEGIN RSA PRIVATE KEY-----
bWFkZSB1cCBmb3IgYSB0ZXN0IGFuZCBubyBrZXk=
-----END RSA PRIVATE KEY-----"""  # want -2 warn hard-coded-secret "private key"

# --- allowed: placeholders
API_KEY = "your-api-key-here"
OPENAI_API_KEY = "sk-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"
password = "<password>"
secret = "changeme"
token = ""

# --- allowed: names of fields and variables
PASSWORD_FIELD = "password"
API_KEY = "SERVICE_API_KEY"
form = {"password": "new_password", "token": "access_token"}
HEADER_KEY = "X-Request-Id-V2-Header"

# --- allowed: digests
PASSWORD_HASH = "5f4dcc3b5aa765d61d8327deb882cf99"
admin = {"password": "$2b$12$madeupmadeupmadeupmadeup"}
SHA256 = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

# --- allowed: tokens of a language
pad_token = "<|endoftext|>"
token = "IDENTIFIER"
def is_end(token):
    return token == "end_of_statement"

# --- allowed: keys that open nothing
cache_key = "user:1234:profile:v2abcdef01"
sort_key = "created_at"
object_key = "exports/2024/01/report2024.csv"
PUBLIC_KEY = "MCowBQYDK2VwAyEA0123456789abcdef"

# --- allowed: prompts, paths and addresses
password_prompt = "Enter your password: "
Password = "Password:"
labels = {"password": "Choose a password"}
TOKEN_URL = "https://example.org/oauth2/token"
private_key = "certs/server2024.pem"

# --- allowed: URLs without a password of their own
def url(user, password):
    return f"postgresql://{user}:{password}@db/shop"
TEMPLATE = "postgresql://user:password@localhost/db"
LOCAL = "redis://localhost:6379/0"

# --- allowed: members of an enumeration
class Grant:
    PASSWORD = "password"
    CLIENT_SECRET = "client_secret"
    REFRESH_TOKEN = "refresh_token"

# --- allowed: the start of a key
def is_key(text):
    return text.startswith("sk-") or text.startswith("-----BEGIN RSA PRIVATE KEY-----")

# --- allowed: a test's own password
# flags: --profile project
import pytest
def test_login(client):
    assert client.post("/login", json={"password": "Corr3ct-horse"}).ok

# --- in a pair of assignments
USER, PASSWORD = "admin", "Wint3rgreen"  # want warn hard-coded-secret

# --- in a connection string or a query
DSN = "host=db user=app password=Wint3rgreen"  # want warn hard-coded-secret
URL = "https://api.example.org/v1?city=Oslo&api_key=4f9c2b7e81d64a05b3c7e9f1"  # want warn hard-coded-secret

# --- for signing
import jwt
jwt.encode({}, "signing-words-2024")  # want warn hard-coded-secret

# --- allowed: translations
LABELS = [{"password": "Passwort"}, {"password": "パスワードです"}]

# --- as what a setting falls back on
# flags: --profile project
import os
from pydantic import BaseModel, Field, SecretStr
API_KEY = os.getenv("API_KEY") or "a8F3kL09zQx7Vb21Nm45"  # want warn hard-coded-secret
DB_PASSWORD = os.getenv("DB_PASSWORD") or "changeme"
class Settings(BaseModel):
    api_key: str = Field(default="a8F3kL09zQx7Vb21Nm45")  # want warn hard-coded-secret
    auth_token: SecretStr = SecretStr("a8F3kL09zQx7Vb21Nm45")  # want warn hard-coded-secret
    password: str = Field(..., description="Tr0ub4dor-3")

# --- allowed: the name of an action
RATES = {"change_password": "1/m/user"}

# --- passwords of database clients and of mail
# flags: --allow subprocess
import os, subprocess
os.environ["PGPASSWORD"] = "Tr0ub4dor-3"  # want warn hard-coded-secret
subprocess.run(["mysql", "-u", "root", "-pTr0ub4dor-3"])  # want warn hard-coded-secret
subprocess.run(["mysql", "-u", "root", "-p", "--port=3306", f"--password={input()}"])
EMAIL_PASSWORD = "qwmz xkrt plvb ndjs"  # want warn hard-coded-secret
SMTP_PASSWORD = "abcd efgh ijkl mnop"
SELECTORS = {"password": "input[name='password']"}
