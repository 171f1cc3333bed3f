# /// script
# dependencies = ["pillow"]
# ///
import json

import PIL.Image
import yaml  # want deny declared-packages

try:
    import orjson  # want deny declared-packages
except ImportError:
    orjson = json
