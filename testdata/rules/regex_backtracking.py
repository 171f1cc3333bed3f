# --- regex words
import re
WORDS = re.compile(r"^(\w+\s?)*$")  # want warn regex-backtracking

# --- regex alternation
import re
pattern = "(a|aa)+" + "$"
re.search(pattern, input())  # want warn regex-backtracking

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
