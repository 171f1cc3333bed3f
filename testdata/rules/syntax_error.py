# --- py2 print
total = 3
print "total is", total  # want deny syntax-error

# --- bad indent
def area(r):
return 3.14 * r * r  # want deny syntax-error

# --- tabs and spaces
if True:
        a = 1
	b = 2  # want deny syntax-error
