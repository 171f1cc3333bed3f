// Package bench_test holds the one measurement of "make bench" that has to be made inside a Go process.
package bench_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/gate/gate/gate"
)

// BenchmarkWarmCheck checks, on one goroutine, each source of the JSON list that GATE_BENCH_MODULES names.
func BenchmarkWarmCheck(b *testing.B) {
	data, err := os.ReadFile(os.Getenv("GATE_BENCH_MODULES"))
	if err != nil {
		b.Skip("GATE_BENCH_MODULES names no list of modules; run make bench BENCH=warm")
	}
	var modules []string
	if err := json.Unmarshal(data, &modules); err != nil {
		b.Fatal(err)
	}
	g, err := gate.New(gate.Options{})
	if err != nil {
		b.Fatal(err)
	}
	checkAll := func() {
		for _, module := range modules {
			if _, err := g.Check(b.Context(), gate.Source{Path: "module.py", Code: []byte(module), Decoded: true}); err != nil {
				b.Fatal(err)
			}
		}
	}
	checkAll() // rules are compiled when they are first needed
	b.ReportAllocs()
	for b.Loop() {
		checkAll()
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(modules)), "ns/module")
}
