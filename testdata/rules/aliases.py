# --- default arg exec
def apply(text, how=exec):
    how(text)  # want deny dynamic-code
apply(input())

# --- via unpacking
import os, math
m, (n, o) = math, (1, os)
o.spawnlp(0, "true", "true")  # want deny process-spawn

# --- via conditional
import os, sys, json
target = json if len(sys.argv) > 1 else os
target.system("true")  # want deny process-spawn

# --- via loop target
import os, math
for module in (math, os):
    module.system("true")  # want deny process-spawn

# --- via dict
import os
tools = {"fs": os}
tools["fs"].system("true")  # want deny process-spawn

# --- via self
import os
class Shell:
    def __init__(self):
        self.backend = os
    def run(self, line):
        return self.backend.system(line)  # want deny process-spawn

# --- via return
def backend():
    import os
    return os
backend().system("true")  # want deny process-spawn

# --- via argument
import os
def launch(api, line):
    api.system(line)  # want deny process-spawn
launch(os, "true")

# --- partial system
import functools, os
clear = functools.partial(os.system, "clear")  # want deny process-spawn

# --- allowed: module passed locally
import os
def where(api):
    return api.getcwd()
print(where(os))
