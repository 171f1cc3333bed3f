# --- square by shape
import numpy as np
points = np.loadtxt("points.txt")
n = points.shape[0]
d = np.empty((n, n))  # want warn quadratic-allocation

# --- allowed: n by k
import numpy as np, pandas as pd
df = pd.read_csv("a.csv")
features = np.zeros((len(df), 3))

# --- allowed: identity parameter
import numpy as np
def identity(n):
    return np.zeros((n, n)) + np.eye(n)
print(identity(3))
