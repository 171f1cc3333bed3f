# --- invented package
# /// script
# dependencies = ["requests>=2", "Pillow[avif]"]
# ///
import requests
import requests_magic_retry  # want warn unknown-import "requests_magic_retry"
from requests_magic_retry.core import retry

# --- imported in a function
# /// script
# dependencies = []
# ///
def plot():
    from matplotlib import pyplot  # want warn unknown-import "matplotlib"

# --- a handler for something else
# /// script
# dependencies = []
# ///
try:
    import tomlkit  # want warn unknown-import
except KeyError:
    pass

# --- broken metadata
# /// script
# dependencies = ["rich"
# ///
import rich  # want warn unknown-import "not valid TOML"

# --- allowed: other names for a module
# /// script
# dependencies = ["pillow", "PyYAML", "scikit-learn", "opencv-python-headless", "python-dotenv", "beautifulsoup4",
#   "google-cloud-storage", "typing-extensions", "psycopg2-binary", "ruamel.yaml"]
# ///
import PIL.Image, yaml, sklearn, cv2, dotenv, bs4, google.cloud.storage, typing_extensions, psycopg2, ruamel.yaml

# --- allowed: guarded
# /// script
# dependencies = []
# ///
import contextlib
try:
    import ujson as json
except (ImportError, OSError):
    import json
with contextlib.suppress(ModuleNotFoundError):
    import uvloop

# --- allowed: standard in some version or on some system
# /// script
# dependencies = []
# ///
from __future__ import annotations
import tomllib, winreg, distutils.util, annotationlib
from . import sibling

# --- allowed: nothing is declared
import anything_at_all

# --- allowed: the fallback of a guarded import
# /// script
# dependencies = []
# ///
try:
    import queue
except ImportError:
    import Queue as queue

# --- plugins of Django REST framework
# /// script
# dependencies = ["drf-flex-fields", "djangorestframework-simplejwt", "djangorestframework-api-key"]
# ///
import rest_flex_fields, rest_framework_simplejwt, rest_framework_api_key
import rest_framework_wizard  # want warn unknown-import
