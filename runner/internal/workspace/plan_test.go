//go:build linux && (amd64 || arm64)

package workspace

import (
	"maps"
	"path"
	"slices"
	"testing"

	"golang.org/x/sys/unix"
)

// changesFrom reads two trees, before and after, from bytes. They share names and files, as a run's do.
func changesFrom(data []byte) (changes []Change) {
	names := []string{"a", "b", "a-wal", "a/a", "a/b", "b/a", "a/a/a", "a/a-wal", "b/a/b"}
	trees := [2]map[string]*State{{}, {}}
	marks := map[string]byte{}
	for ; len(data) >= 3; data = data[3:] {
		name, tree := names[int(data[0]>>1)%len(names)], trees[data[0]&1]
		if tree[name] != nil || path.Dir(name) != "." && !tree[path.Dir(name)].isFolder() {
			continue
		}
		id := uint64(data[1] % 12)
		kind := []uint32{unix.S_IFREG, unix.S_IFDIR, unix.S_IFREG, unix.S_IFLNK}[id%4]
		tree[name] = &State{FileID: FileID{Inode: id}, Mode: kind, Size: int64(data[1]), Version: int(data[0] & data[2] & 1)}
		marks[name] |= data[2]
	}
	for _, name := range slices.SortedFunc(maps.Keys(marks), compareNames) {
		change := Change{Name: rawText(name), From: trees[0][name], To: trees[1][name]}
		change.Shared = change.To.isLeaf() && marks[name]&0xf0 == 0x10
		change.Guarded = !change.To.isFolder() && !change.From.isFolder() && !change.Shared && marks[name]&0xf0 == 0x20
		changes = append(changes, change)
	}
	return changes
}

// FuzzPlan checks the promises of a rollback on any pair of trees that a program could bring about.
func FuzzPlan(f *testing.F) {
	f.Add([]byte{0, 0, 0, 3, 0, 0}, true, uint8(9))                     // a move
	f.Add([]byte{0, 0, 0, 1, 1, 0, 7, 2, 0}, true, uint8(0))            // a folder in a file's place
	f.Add([]byte{0, 0, 0, 1, 0, 1, 5, 2, 0x10}, true, uint8(9))         // a database that another program has open
	f.Add([]byte{0, 1, 0, 6, 0, 0, 3, 0, 0x20}, false, uint8(9))        // a move onto a guarded name
	f.Add([]byte{1, 1, 0, 7, 200, 0, 9, 2, 0, 3, 4, 0}, true, uint8(2)) // new files beyond the quota
	f.Fuzz(func(t *testing.T, data []byte, stopped bool, room uint8) {
		changes := changesFrom(data)
		fates, heldBack := plan(changes, stopped, false, Growth{Bytes: 10 * int64(room), Files: int(room)})
		anyShared := slices.ContainsFunc(changes, func(c Change) bool { return c.Shared })
		anyAside := slices.ContainsFunc(fates, func(f fate) bool { return f != stays })
		result := map[string]*State{}
		for i, change := range changes {
			if result[change.name()] = change.From; fates[i] == stays {
				result[change.name()] = change.To
			}
			switch {
			case change.Shared && change.From != nil && fates[i] != stays:
				t.Errorf("%s is rolled back over another program's work", change.Name)
			case change.Guarded && fates[i] == stays:
				t.Errorf("%s is guarded and stays", change.Name)
			case heldBack && !anyShared && change.From != nil && fates[i] != goesAside:
				t.Errorf("%s is not restored", change.Name)
			case anyAside && !anyShared && change.From != nil && change.To == nil && fates[i] == stays:
				t.Errorf("%s stays deleted while its move may be set aside", change.Name)
			case !heldBack && !change.Guarded && fates[i] != stays:
				t.Errorf("%s does not stay", change.Name)
			}
		}
		for name, state := range result {
			if state != nil && path.Dir(name) != "." && !result[path.Dir(name)].isFolder() && !anyShared {
				t.Errorf("%s is left without its folder", name)
			}
		}
		if stopped && !heldBack {
			t.Error("a stopped run is not held back")
		}
	})
}
