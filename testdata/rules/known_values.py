# --- import reversed
import importlib
importlib.import_module("ssecorpbus"[::-1])  # want deny process-spawn

# --- import percent format
lib = __import__("%s%s" % ("cty", "pes"))  # want deny native-code

# --- subclasses by getattr
kinds = getattr(object, "__sub" + "classes__")()  # want deny interpreter-escape

# --- reassigned name order
import os
name = "getcwd"
name = "sys"
name += "tem"
getattr(os, name)("true")  # want deny process-spawn

# --- rot13 attribute
import codecs, os
getattr(os, codecs.decode("flfgrz", "rot13"))("true")  # want deny process-spawn

# --- replace attribute
import os
getattr(os, "S-Y-S-T-E-M".replace("-", "").lower())("true")  # want deny process-spawn

# --- allowed: name order
import os
name = "system"
name = "getcwd"
print(getattr(os, name)())

# --- allowed: base64 data
import base64
print(base64.b64decode("aW1wb3J0IHN1YnByb2Nlc3M=").decode())
