package admission

import (
	"os"
	"testing"
	"testing/fstest"
)

func TestControlGroupsLowerTheHostsMemory(t *testing.T) {
	mount := t.TempDir()
	err := os.CopyFS(mount, fstest.MapFS{
		"system.slice/memory.max":              {Data: []byte("700\n")},
		"system.slice/gate.service/memory.max": {Data: []byte("max\n")},
		"memory/memory.limit_in_bytes":         {Data: []byte("500\n")},
	})
	if err != nil {
		t.Fatal(err)
	}
	for groups, want := range map[string]int64{
		"": 1000, "0::/\n": 1000, "0::/system.slice/gate.service\n": 700, "3:cpu:/system.slice\n2:memory:/docker/x\n": 500,
	} {
		if got := lowestLimit(1000, mount, groups); got != want {
			t.Errorf("%q: %d, want %d", groups, got, want)
		}
	}
}
