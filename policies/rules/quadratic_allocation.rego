# METADATA
# title: Dense n × n array over loaded data
# description: >-
#   Its size grows with the square of the data: 50,000 rows need 18.6 GiB.
# custom:
#   level: warn
#   help: >-
#     Use a sparse matrix, a nearest-neighbour index, a sample, or work in blocks of rows.
#   bad: |
#     import numpy as np, pandas as pd
#     n = len(pd.read_csv("samples.csv"))
#     np.zeros((n, n))
#   good: |
#     import numpy as np, pandas as pd
#     n = len(pd.read_csv("samples.csv"))
#     np.zeros((n, 3))
package gate.rules["quadratic-allocation"]

import data.gate.lib

warn contains lib.finding(square, "%s builds an n × n array, where n is the length of loaded data") if {
	some square in input.squares
}
