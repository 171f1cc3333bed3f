# METADATA
# description: The built-in profiles, each a set of changes to the rules' own levels.
package gate

computing_modules := {
	"abc", "array", "base64", "binascii", "bisect", "calendar", "cmath", "collections", "colorsys",
	"contextlib", "copy", "csv", "dataclasses", "datetime", "decimal", "difflib", "enum", "fnmatch",
	"fractions", "functools", "graphlib", "hashlib", "heapq", "hmac", "html", "io", "itertools", "json",
	"logging", "math", "numbers", "operator", "os.path", "pathlib", "pprint", "queue", "random", "re",
	"secrets", "statistics", "string", "struct", "textwrap", "time", "typing", "typing_extensions",
	"unicodedata", "urllib.parse", "uuid", "warnings", "zlib", "zoneinfo", "PIL", "dateutil", "matplotlib",
	"mpl_toolkits", "mpmath", "networkx", "numpy", "openpyxl", "pandas", "plotly", "polars", "pyarrow", "pytz",
	"scipy", "seaborn", "sklearn", "statsmodels", "sympy", "tabulate", "sys",
}

profiles := {
	"default": {"grants": [], "silenced": [], "warnings_deny": false, "allowed_imports": []},
	"strict": {"grants": [], "silenced": [], "warnings_deny": true, "allowed_imports": sort(computing_modules)},
	"project": {
		"grants": ["network", "subprocess"],
		"silenced": [
			"concurrency", "environment-secrets", "limit-tampering", "local-ipc", "long-running", "parent-process",
			"temp-file-leak",
		],
		"lowered": ["descriptor-leak", "disk-fill", "worker-storm"],
		"warnings_deny": false,
		"allowed_imports": [],
	},
}
