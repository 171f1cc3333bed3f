# --- yaml unsafe
import yaml
settings = yaml.load(open("c.yml"), Loader=yaml.UnsafeLoader)  # want warn unsafe-deserialization

# --- joblib load
import joblib
model = joblib.load("model.joblib")  # want warn unsafe-deserialization

# --- numpy allow pickle
import numpy as np
data = np.load("a.npy", allow_pickle=True)  # want warn unsafe-deserialization

# --- marshal loads
from marshal import loads
value = loads(open("blob", "rb").read())  # want warn unsafe-deserialization

# --- shelve open
import shelve
with shelve.open("cache") as db:  # want warn unsafe-deserialization
    print(db.get("a"))

# --- unpickler object
import gzip
try:
    import cPickle as pk
except ImportError:
    import pickle as pk
data = pk.Unpickler(gzip.open("mnist.pkl.gz")).load()  # want warn unsafe-deserialization

# --- torch full load
import torch
model = torch.load("m.pt", map_location="cpu", weights_only=False)  # want warn unsafe-deserialization

# --- allowed: safe yaml
import yaml
a = yaml.safe_load(open("a.yml"))
b = yaml.load(open("b.yml"), Loader=yaml.SafeLoader)

# --- allowed: pickle dump
import pickle
with open("out.pkl", "wb") as f:
    pickle.dump({"a": 1}, f)

# --- allowed: numpy load
import json, numpy as np
a = np.load("a.npy")
b = json.load(open("b.json"))

# --- allowed: torch weights
import torch
state = torch.load("m.pt", weights_only=True)

# --- allowed: yaml dump
import yaml
try:
    from yaml import CSafeLoader as Loader
except ImportError:
    from yaml import SafeLoader as Loader
print(yaml.dump(yaml.load("a: 1", Loader)))

# --- allowed: joblib dump
import copy, joblib
joblib.dump(copy.deepcopy({"w": [1.0]}), "model.joblib")

# --- allowed: npz no pickle
from numpy import load
arrays = load("a.npz", allow_pickle=False)

# --- allowed: ruamel
from ruamel.yaml import YAML
yaml = YAML(typ="safe")
print(yaml.load(open("a.yml")))

# --- allowed: yaml safe subclass
import yaml
class Loader(yaml.SafeLoader):
    pass
print(yaml.load(open("a.yml"), Loader=Loader))

# --- allowed: to pickle
import pandas as pd, pickle
pd.DataFrame().to_pickle("a.pkl")
print(pickle.HIGHEST_PROTOCOL, pickle.PicklingError)

# --- yaml loaders of another module
import yaml
from app.files import NoDateSafeLoader, TagLoader, UnsafeLoader
yaml.load("a: 1", NoDateSafeLoader)
yaml.load("a: 1", TagLoader)  # want warn unsafe-deserialization
yaml.load("a: 1", UnsafeLoader)  # want warn unsafe-deserialization
class OwnSafeLoader(yaml.UnsafeLoader):
    pass
yaml.load("a: 1", OwnSafeLoader)  # want warn unsafe-deserialization
