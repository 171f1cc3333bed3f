package library

import (
	"math"

	"github.com/gate/gate/analyzer/internal/cost"
	"github.com/gate/gate/analyzer/internal/value"
)

// addResources models the functions that take time or start workers and programs.
func (l Models) addResources() {
	l.Add("time", "sleep", Model{Call: modelSleep, Acts: true})
	l.def("asyncio", "sleep", modelSleep)
	clock := returning(&value.Value{Kind: value.Clock})
	l.def("time", "monotonic perf_counter process_time time", clock)
	l.def("timeit", "default_timer", clock)
	l.def("datetime.datetime", "now today utcnow", clock)
	l.def("datetime.date", "today", clock)
	l.def("datetime", "timedelta", modelDuration)

	quit := Model{Call: func(c *Call) *value.Value {
		c.Cost.Count++
		return nil
	}, Ways: cost.Quits}
	l.Add("builtins", "exit quit", quit)
	l.Add("sys", "exit", quit)
	l.Add("os", "_exit abort", quit)
	l.Add("_thread", "exit", quit)

	l.def("threading", "Thread Timer", modelWorker)
	l.def("multiprocessing", "Process dummy.Process", modelWorker)
	l.def("_thread", "start_new_thread", modelWorker)
	l.def("multiprocessing", "Pool dummy.Pool pool.ThreadPool", pool("processes"))
	l.def("concurrent.futures", "InterpreterPoolExecutor ProcessPoolExecutor ThreadPoolExecutor", pool("max_workers"))
	l.def("joblib", "Parallel", pool("n_jobs"))
	l.def("multiprocessing", "get_context", standsFor("multiprocessing"))
	l.def("os", "getpgid", modelFirst) // a process stands for its group
	l.def("os", "cpu_count", returning(value.AnyNumber))
	l.def("os", "fork", taking(cost.Workers))
	l.def("os", "wait waitpid", func(c *Call) *value.Value {
		c.Cost.Released |= cost.Workers
		c.Cost.Ways |= cost.UnknownCall
		return nil
	})

	l.Add("socket", "create_connection create_server socket", Model{Call: modelObject, Descriptor: true, Ways: cost.Fallible})
	l.Add("socket", "socketpair", Model{Call: modelObject, Descriptor: true})
	l.def("asyncio", "get_event_loop get_running_loop new_event_loop", func(c *Call) *value.Value {
		return c.Interp.Make("asyncio.EventLoop")
	})
	process := func(c *Call) *value.Value { return c.Interp.Make("psutil.Process") }
	l.def("psutil.Process", "parent", process)
	processes := func(c *Call) *value.Value { return value.AnyList(process(c), math.NaN(), value.Iterator) }
	l.def("psutil.Process", "children parents", processes)
	l.def("psutil", "process_iter", processes)
}

// taking models a function that takes one of a resource.
func taking(resource cost.Resource) modelFunc {
	return func(c *Call) *value.Value {
		c.charge(resource, 1)
		return nil
	}
}

// modelObject is a constructor whose arguments go where the analysis cannot follow.
func modelObject(c *Call) *value.Value {
	made, before := c.Interp.Make(c.Name), c.Cost.Exits
	c.Interp.CallUnknown()
	c.Cost.Exits = before
	return made
}

func modelSleep(c *Call) *value.Value {
	length := c.Arg(0, "delay")
	delay, known := length.Amount()
	isPeak := length.Is(value.Number) && !length.Has(value.Exact) && length.Text != duration
	c.Cost.NeedsValues = c.Cost.NeedsValues || !known
	c.Cost.Charge(cost.Cost{Resource: cost.Seconds, At: c.At, Name: c.Name, Amount: delay, Fixed: isPeak})
	return nil
}

// duration marks a number of seconds that came from a timedelta.
const duration = "timedelta"

// modelDuration takes a timedelta as its number of seconds, known only roughly so that it is never printed.
func modelDuration(c *Call) *value.Value {
	total := 0.0
	for position, unit := range []struct {
		keyword string
		seconds float64
	}{{"days", 86400}, {"seconds", 1}, {"microseconds", 1e-6}, {"milliseconds", 1e-3}, {"minutes", 60}, {"hours", 3600}, {"weeks", 604800}} {
		amount, known := c.ArgOr(position, unit.keyword, value.False).Amount()
		if !known {
			return nil
		}
		total += amount * unit.seconds
	}
	return &value.Value{Kind: value.Number, Flags: value.Float, Num: total, Text: duration}
}

func modelWorker(c *Call) *value.Value {
	c.charge(cost.Workers, 1)
	return modelObject(c)
}

func pool(keyword string) func(*Call) *value.Value {
	return func(c *Call) *value.Value {
		size, _ := c.Arg(0, keyword).Amount()
		c.Cost.NeedsValues = true
		c.Cost.Charge(cost.Cost{Resource: cost.Workers, At: c.At, Name: c.Name, Amount: size, Fixed: true})
		return modelObject(c)
	}
}
