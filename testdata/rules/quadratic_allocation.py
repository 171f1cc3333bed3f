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
