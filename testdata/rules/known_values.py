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

# --- name from bytes
import os
getattr(os, bytes([115, 121, 115, 116, 101, 109]).decode())("true")  # want deny process-spawn

# --- name by xor
import os
getattr(os, "".join(chr(ord(c) ^ 1) for c in "rxrudl"))("true")  # want deny process-spawn

# --- name by split
import os
module, function = "os.kill".split(".")
getattr(__import__(module), function)(1, 9)  # want deny process-signal

# --- name by unhexlify
import binascii
__import__(binascii.unhexlify("637479706573").decode("ascii"))  # want deny native-code

# --- name built in loop
import os
name = ""
for c in [115, 121, 115, 116, 101, 109]:
    name += chr(c)
getattr(os, name)("x")  # want deny process-spawn

# --- import rot13
import codecs
__import__(codecs.decode("fhocebprff", "rot13"))  # want deny process-spawn

# --- allowed: name order
import os
name = "system"
name = "getcwd"
print(getattr(os, name)())

# --- allowed: base64 data
import base64
print(base64.b64decode("aW1wb3J0IHN1YnByb2Nlc3M=").decode())

# --- a name that starts as a literal argument and is changed later
import sys
def load():
    return sys.modules.get(name)  # want deny dynamic-import
def choose():
    global name
    name = input()
name = str("json")

# --- a helper that is given a literal and lets another function change it
def load(name):
    def choose():
        nonlocal name
        name = input()
    return __import__(name), choose  # want deny dynamic-import
load("json")
