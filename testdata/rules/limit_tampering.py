# --- recursion extreme
import sys
sys.setrecursionlimit(10**9)  # want warn limit-tampering

# --- prlimit
import resource as r
r.prlimit(0, r.RLIMIT_AS, (-1, -1))  # want warn limit-tampering

# --- recursion shift
from sys import setrecursionlimit as depth
depth(1 << 30)  # want warn limit-tampering

# --- recursion in loop
import sys
for n in (10**3, 10**9):
    sys.setrecursionlimit(n)  # want warn limit-tampering

# --- stack limit
from resource import *
setrlimit(RLIMIT_STACK, (RLIM_INFINITY, RLIM_INFINITY))  # want warn limit-tampering

# --- recursion float
import sys
sys.setrecursionlimit(int(2e9))  # want warn limit-tampering

# --- allowed: recursion modest
import sys
sys.setrecursionlimit(10000)

# --- allowed: getrusage
import resource
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, resource.getrlimit(resource.RLIMIT_NOFILE))

# --- allowed: recursion relative
import sys
sys.setrecursionlimit(max(sys.getrecursionlimit(), 5000))
