# METADATA
# title: Threads and process pools
# description: >-
#   Workers share the run's limits on processes, memory and CPU, and make its behaviour harder to foresee.
# custom:
#   level: warn
#   help: >-
#     Keep the number of workers small, or do the work in a plain loop.
#   bad: |
#     import threading
#     threading.Thread(target=print).start()
#   good: |
#     print()
package gate.rules.concurrency

import data.gate.lib

names := {
	"_thread.start_new_thread", "joblib.Parallel", "threading.Thread", "threading.Timer",
	"concurrent.futures.InterpreterPoolExecutor", "concurrent.futures.ProcessPoolExecutor",
	"concurrent.futures.ThreadPoolExecutor", "multiprocessing.Manager", "multiprocessing.Pool",
	"multiprocessing.Process", "multiprocessing.dummy.Pool", "multiprocessing.dummy.Process",
	"multiprocessing.pool.ThreadPool",
}

warn contains lib.finding(ref, "%s starts threads or processes") if {
	some name in names
	some ref in input.references[name]
	not ref.use in {"import", "type"}
}
