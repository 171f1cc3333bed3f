package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// gcHeadroom is how much garbage may gather before a collection. The runtime's own
	// 4 MiB would have a short command spend much of its time collecting.
	gcHeadroom = 32 << 20
	// runtimeMinimumHeap is scaled by the GC percentage to give the first collection's size.
	runtimeMinimumHeap = 4 << 20
)

// relaxCollector lets the heap grow by gcHeadroom between collections, or double
// once it is larger than that. GOGC in the environment wins.
func relaxCollector() {
	if os.Getenv("GOGC") == "" {
		setHeadroom(0)
	}
}

func setHeadroom(live uint64) {
	debug.SetGCPercent(int(max(100, 100*gcHeadroom/max(live, runtimeMinimumHeap))))
	// The cleanup of an unreachable object runs after the next collection.
	runtime.AddCleanup(new(*int), func(struct{}) {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		setHeadroom(sample[0].Value.Uint64())
	}, struct{}{})
}
