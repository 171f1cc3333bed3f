# --- regex words
import re
WORDS = re.compile(r"^(\w+\s?)*$")  # want warn regex-backtracking

# --- regex alternation
import re
pattern = "(a|aa)+" + "$"
re.search(pattern, input())  # want warn regex-backtracking

# --- regex validator
import re
class Form:
    EMAIL = r"^([a-zA-Z0-9]+[._-]?)+@example\.org$"
    def valid(self, text):
        return re.fullmatch(self.EMAIL, text) is not None  # want warn regex-backtracking

# --- regex verbose
import re
# want +1 warn regex-backtracking
CSV = re.compile(r"""
    ^ ( \d+ ,? )*   # numbers
    ;$
""", re.VERBOSE)

# --- regex in pandas
import pandas as pd
pd.read_csv("a.csv")["t"].str.contains(r"^(\S+\s*)+$")  # want warn regex-backtracking

# --- regex table
import re
RULES = {"number": r"\d+", "list": r"^(.*,)*x$"}
COMPILED = {name: re.compile(p) for name, p in RULES.items()}  # want warn regex-backtracking

# --- regex bytes
from re import sub
sub(rb"(\s*\w+)*;", b"", open("a", "rb").read())  # want warn regex-backtracking

# --- allowed: regex email
import re
EMAIL = re.compile(r"^[\w.+-]+@[\w-]+(\.[\w-]+)+$")

# --- allowed: regex numbers
import re
re.findall(r"\d{1,3}(?:,\d{3})*(?:\.\d+)?", "1,000.5")
re.fullmatch(r"(\d+\.)*\d+", "1.2.3")

# --- allowed: regex string
import re
STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
SLUG = re.compile(r"^[a-z0-9]+(?:-[a-z0-9]+)*$")

# --- allowed: regex possessive
import re
re.match(r"^(?>a+)+$", "aaa")

# --- allowed: regex as text
print("avoid patterns like (a+)+$")

# --- allowed: regex log
import re
LINE = re.compile(r'^(\S+) \S+ \S+ \[([^\]]+)\] "(.*?)" (\d{3}) (\d+|-)$')
PATH = re.compile(r"^(/[^/]+)+/?$")
NAME = re.compile(r"^[A-Z][a-z]+(?:\s+[A-Z][a-z]+)*$")

# --- allowed: regex camel
import re
print(re.findall(r"(?:[A-Z][a-z]*)+", "FooBar"), re.escape("(a+)+$"), re.sub(r"\s+", "(a+)+", "a b"))

# --- allowed: regex ip
import re
IP = re.compile(r"^(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)\.){3}(?:25[0-5]|2[0-4]\d|1?\d?\d)$")
HOST = re.compile(r"^(?:[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?\.)+[a-z]{2,}$")

# --- allowed: regex comment
import re
COMMENT = re.compile(r"/\*(?:[^*]|\*(?!/))*\*/")
BASE64 = re.compile(r"^(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==)?$")

# --- allowed: regex password
import re
STRONG = re.compile(r"^(?=.*[a-z])(?=.*\d).{8,}$")
REPEAT = re.compile(r"\b(\w+)(?:\s+\1\b)+")

# --- allowed: literal contains
import pandas as pd
pd.Series(["a"]).str.contains("(a+)+$", regex=False)
