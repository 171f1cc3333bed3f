package resolve

import (
	"strings"

	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

// addResources models the functions that take time or start workers and programs.
func (l library) addResources() {
	l.add("time", "sleep", model{call: modelSleep, acts: true})
	l.def("asyncio", "sleep", modelSleep)
	clock := returning(&value.Value{Kind: value.Clock})
	l.def("time", "monotonic perf_counter process_time time", clock)
	l.def("timeit", "default_timer", clock)
	l.def("datetime.datetime", "now utcnow", clock)
	l.def("datetime", "timedelta", modelDuration)

	quit := model{call: func(w *walker, _ *call) *value.Value {
		w.count++
		return nil
	}, ways: quits}
	l.add("builtins", "exit quit", quit)
	l.add("sys", "exit", quit)
	l.add("os", "_exit abort execl execle execlp execv execve execvp", quit)
	l.add("_thread", "exit", quit)

	l.def("threading", "Thread Timer", modelWorker)
	l.def("multiprocessing", "Process dummy.Process", modelWorker)
	l.def("_thread", "start_new_thread", modelWorker)
	l.def("multiprocessing", "Pool dummy.Pool pool.ThreadPool", pool("processes"))
	l.def("concurrent.futures", "InterpreterPoolExecutor ProcessPoolExecutor ThreadPoolExecutor", pool("max_workers"))
	l.def("joblib", "Parallel", pool("n_jobs"))
	l.def("multiprocessing", "get_context", func(w *walker, _ *call) *value.Value {
		return w.named("multiprocessing", false).value()
	})
	l.def("os", "cpu_count", returning(value.AnyNumber))
	l.def("os", "fork", func(w *walker, c *call) *value.Value {
		w.charge(cost{resource: workers, at: c.at, name: c.name, amount: 1})
		return nil
	})
	l.def("os", "wait waitpid", func(w *walker, _ *call) *value.Value {
		w.released |= 1 << workers
		w.ways |= unknownCall
		return nil
	})

	l.add("subprocess", "Popen call check_call check_output getoutput getstatusoutput run", model{call: modelCommand, acts: true})
	l.add("os", "popen system", model{call: modelCommand, acts: true})

	l.add("socket", "create_connection create_server socket", model{call: modelObject, descriptor: true, ways: fallible})
	l.add("socket", "socketpair", model{call: modelObject, descriptor: true})
	l.def("asyncio", "get_event_loop get_running_loop new_event_loop", func(w *walker, _ *call) *value.Value {
		return w.named("asyncio.EventLoop", false).made()
	})
	process := func(w *walker) *value.Value { return w.named("psutil.Process", false).made() }
	l.def("psutil.Process", "parent", func(w *walker, _ *call) *value.Value { return process(w) })
	processes := func(w *walker, _ *call) *value.Value { return value.AnyList(process(w), tripsOver(nil), iterator) }
	l.def("psutil.Process", "children parents", processes)
	l.def("psutil", "process_iter", processes)
}

// modelObject is a constructor whose arguments go where the analysis cannot follow.
func modelObject(w *walker, c *call) *value.Value {
	made, before := w.named(c.name, false).made(), w.exits
	w.callUnknown(c)
	w.exits = before
	return made
}

func modelSleep(w *walker, c *call) *value.Value {
	length := c.arg(0, "delay")
	delay, known := length.Amount()
	isPeak := length.Is(value.Number) && !length.Has(value.Exact) && length.Text != duration
	w.curious = w.curious || !known
	w.charge(cost{resource: seconds, at: c.at, name: c.name, amount: delay, fixed: isPeak})
	return nil
}

// overlapWaits keeps a loop from adding up the waits of coroutines that run side by side.
func (w *walker) overlapWaits(callee *value.Value, awaited bool, from int) {
	isCoroutine := isNamed(callee, "asyncio.sleep")
	if callee.Is(value.Function) {
		definition, isDef := functionOf(callee).node.(*syntax.FunctionDef)
		isCoroutine = isDef && definition.Async
	}
	for i := from; i < len(w.costs); i++ {
		switch wait := &w.costs[i]; {
		case wait.resource != seconds:
		case isNamed(callee, "asyncio.wait_for"):
			wait.amount = 0
		case isCoroutine && !awaited:
			wait.fixed, wait.conditional = true, true
		}
	}
}

// duration marks a number of seconds that came from a timedelta.
const duration = "timedelta"

// modelDuration takes a timedelta as its number of seconds, known only roughly so that it is never printed.
func modelDuration(_ *walker, c *call) *value.Value {
	total := 0.0
	for position, unit := range []struct {
		keyword string
		seconds float64
	}{{"days", 86400}, {"seconds", 1}, {"microseconds", 1e-6}, {"milliseconds", 1e-3}, {"minutes", 60}, {"hours", 3600}, {"weeks", 604800}} {
		amount, known := c.argOr(position, unit.keyword, value.False).Amount()
		if !known {
			return nil
		}
		total += amount * unit.seconds
	}
	return &value.Value{Kind: value.Number, Flags: value.Float, Num: total, Text: duration}
}

func modelWorker(w *walker, c *call) *value.Value {
	w.charge(cost{resource: workers, at: c.at, name: c.name, amount: 1})
	return modelObject(w, c)
}

func pool(keyword string) func(*walker, *call) *value.Value {
	return func(w *walker, c *call) *value.Value {
		size, _ := c.arg(0, keyword).Amount()
		w.curious = true
		w.charge(cost{resource: workers, at: c.at, name: c.name, amount: size, fixed: true})
		return modelObject(w, c)
	}
}

// modelCommand takes each word of a command that looks like a path as one that it uses.
func modelCommand(w *walker, c *call) *value.Value {
	if c.name == "subprocess.Popen" {
		w.charge(cost{resource: workers, at: c.at, name: c.name, amount: 1})
	}
	w.curious = true
	w.ways |= unknownCall
	var taint value.Taint
	for command := range c.arg(0, "args").Options {
		access := accessCommand
		for _, word := range commandWords(command) {
			switch word = strings.Trim(word, `"'@<>`); {
			case word == "rm" || word == "shred" || strings.HasSuffix(word, "/rm"):
				access = accessDelete
			case word == "&&" || word == "||" || word == "|" || word == ";":
				access = accessCommand
			case strings.ContainsAny(word, "/~$") || strings.HasPrefix(word, "."):
				taint |= w.accessFile(c, value.Pattern(value.Text, pathInCommand(word, command)), access)
			}
		}
	}
	return w.named(c.name, false).made().Tainted(taint &^ value.Loaded)
}

func pathInCommand(word string, command *value.Value) string {
	word = value.ExpandHome(strings.TrimSuffix(word, ";"))
	if command.Has(value.Exact) {
		return value.Globbed(word) // a * is the program's own, and no hole
	}
	return word
}

func commandWords(command *value.Value) (words []string) {
	parts := []*value.Value{command}
	if command.Is(value.List) && command.Has(value.Exact) {
		parts = command.Items[:min(len(command.Items), maxShownItems)]
	}
	for _, part := range parts {
		if part.IsText() {
			words = append(words, strings.Fields(shown(part.Text))...)
		}
	}
	return words
}
