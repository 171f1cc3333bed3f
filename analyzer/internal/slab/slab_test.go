package slab

import (
	"slices"
	"testing"
)

func TestNothingIsHandedOutTwiceOrDirty(t *testing.T) {
	var s Slab[int]
	// The second round outgrows what a slab keeps.
	for _, count := range []int{largestChunk, 2 * keptChunks * largestChunk, 10} {
		var singles []*int
		var lists [][]int
		for i := range count {
			single := s.New()
			if *single != 0 {
				t.Fatalf("element %d of %d holds %d", i, count, *single)
			}
			*single = i + 1
			singles = append(singles, single)
			if i%97 == 0 {
				lists = append(lists, s.Clone(slices.Repeat([]int{len(lists) + 1}, len(lists)%largestChunk)))
			}
		}
		for i, list := range lists {
			_ = append(list, -1)
			if !slices.Equal(list, slices.Repeat([]int{i + 1}, i%largestChunk)) {
				t.Fatalf("list %d was overwritten: %v", i, list)
			}
		}
		for i, single := range singles {
			if *single != i+1 {
				t.Fatalf("element %d was overwritten with %d", i, *single)
			}
		}
		s.Reset()
	}
}

func TestListsThatGrowInTurnKeepTheirItems(t *testing.T) {
	var s Slab[int]
	var lists, expected [3][]int
	for i := range 3 * largestChunk {
		lists[i%3], expected[i%3] = s.Append(lists[i%3], i), append(expected[i%3], i)
		*s.New() = -1
	}
	for i, list := range lists {
		if !slices.Equal(list, expected[i]) {
			t.Errorf("list %d holds %v", i, list)
		}
	}
}

func TestPoisonedMemoryIsNeverReused(t *testing.T) {
	Poison = func(chunk any) {
		for i := range chunk.([]int) {
			chunk.([]int)[i] = -1
		}
	}
	defer func() { Poison = nil }()
	var s Slab[int]
	stale := s.New()
	s.Reset()
	if fresh := s.New(); *stale != -1 || *fresh != 0 {
		t.Errorf("stale = %d, fresh = %d; want -1 and 0", *stale, *fresh)
	}
}
