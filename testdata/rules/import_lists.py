# --- part of a forbidden module
# flags: --forbid-import xml
import xml.dom.minidom  # want deny forbidden-import "xml"

# --- forbidden member
# flags: --forbid-import xml.dom
from xml import dom  # want deny forbidden-import "xml.dom"

# --- forbidden module by known name
# flags: --forbid-import sqlite3
import importlib
importlib.import_module("sqlite" + "3")  # want deny forbidden-import

# --- outside the list
# flags: --allow-import math
import math, json  # want deny forbidden-import "json"

# --- the list lifts no other rule
# flags: --allow-import ctypes
import ctypes  # want deny native-code

# --- allowed: a name that starts like a forbidden one
# flags: --forbid-import xml
import xmltodict

# --- allowed: part of a listed module
# flags: --allow-import collections
from __future__ import annotations
from collections.abc import Mapping
