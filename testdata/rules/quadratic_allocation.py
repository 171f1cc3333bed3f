# --- square by shape
import numpy as np
points = np.loadtxt("points.txt")
n = points.shape[0]
d = np.empty((n, n))  # want warn quadratic-allocation

# --- pairwise lists
import json, numpy as np
def similarity(items):
    count = len(items)
    return np.full((count, count), np.inf)  # want warn quadratic-allocation
similarity(json.load(open("items.json")))

# --- square from lines
import numpy as np
with open("words.txt") as f:
    words = f.read().split()
cooccurrence = np.zeros([len(words)] * 2)  # want warn quadratic-allocation

# --- square unpacked shape
import numpy as np, pandas as pd
n, d = pd.read_parquet("a.parquet").to_numpy().shape
centring = np.eye(n)  # want warn quadratic-allocation

# --- square of lists
import json
pts = json.load(open("p.json"))
dist = [[abs(a - b) for a in pts] for b in pts]  # want warn quadratic-allocation

# --- allowed: n by k
import numpy as np, pandas as pd
df = pd.read_csv("a.csv")
features = np.zeros((len(df), 3))

# --- allowed: columns square
import numpy as np, pandas as pd
df = pd.read_csv("a.csv")
k = len(df.columns)
corr = np.zeros((k, k))

# --- allowed: identity parameter
import numpy as np
def identity(n):
    return np.zeros((n, n)) + np.eye(n)
print(identity(3))

# --- allowed: confusion matrix
import numpy as np, pandas as pd
labels = pd.read_csv("p.csv")["label"].unique()
matrix = np.zeros((len(labels), len(labels)), dtype=int)

# --- allowed: literal square
import numpy as np
cities = ["Oslo", "Rome", "Bern"]
distance = np.zeros((len(cities), len(cities)))

# --- allowed: sampled square
import numpy as np, pandas as pd
sample = pd.read_csv("a.csv").head(50)
d = np.zeros((len(sample), len(sample)))

# --- allowed: two lengths
import json, numpy as np
docs = json.load(open("d.json"))
topics = ["a", "b"]
weights = np.zeros((len(docs), len(topics)))

# --- allowed: rows of cells
import csv
rows = list(csv.reader(open("p.csv")))
table = [[c.strip() for c in r] for r in rows]
