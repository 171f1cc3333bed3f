package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

const (
	// gcHeadroom is how much garbage may gather before a collection. The runtime's own
	// 4 MiB would have a short command spend much of its time collecting.
	gcHeadroom = 32 << 20
	// runtimeMinimumHeap is scaled by the GC percentage to give the first collection's size.
	runtimeMinimumHeap = 4 << 20

	// A check allocates about this many bytes for each byte of source.
	garbagePerByte = 11
	maxHeadroom    = 144 << 20
	// Below minHugeHeap, the collection that huge pages need costs more than they save.
	minHugeHeap = 8 << 20
)

// headroom is what a command has asked for beyond gcHeadroom.
var headroom atomic.Uint64

// relaxCollector lets the heap grow by its headroom between collections, or double
// once it is larger than that. GOGC in the environment wins.
func relaxCollector() {
	if os.Getenv("GOGC") == "" {
		keepHeadroom(0)
	}
}

func keepHeadroom(live uint64) {
	setHeadroom(live)
	// The cleanup of an unreachable object runs after the next collection.
	runtime.AddCleanup(new(*int), func(struct{}) { keepHeadroom(liveHeap()) }, struct{}{})
}

func setHeadroom(live uint64) {
	debug.SetGCPercent(int(max(100, 100*max(gcHeadroom, headroom.Load())/max(live, runtimeMinimumHeap))))
}

func liveHeap() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// expectSource makes room for checking this many bytes with few collections and page faults.
func expectSource(size int64) {
	room := min(size*garbagePerByte, maxHeadroom)
	if room < minHugeHeap || os.Getenv("GOGC") != "" {
		return
	}
	headroom.Store(uint64(room))
	debug.SetGCPercent(-1)
	preferHugePages(int(room))
	setHeadroom(liveHeap())
}
