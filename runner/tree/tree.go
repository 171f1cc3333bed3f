// Package tree removes folders that an untrusted program has filled.
package tree

import (
	"os"
	"strconv"
	"time"
)

// hoistDepth bounds the descriptors that a removal holds. Deeper folders are first moved to the top.
const hoistDepth = 32

// Remove removes a folder that no process uses any more, however deep it is and whatever its modes are.
// It follows no link, and a folder that is already gone is no error.
func Remove(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	if info, err := os.Lstat(path); err == nil && info.IsDir() && os.Chmod(path, 0o700) == nil {
		if top, err := os.OpenRoot(path); err == nil {
			loosen(top, ".", 0)
			_ = top.Close()
		}
	}
	return os.RemoveAll(path) // which reports what could not be mended
}

// loosen unlocks and flattens the folders below dir.
func loosen(top *os.Root, dir string, depth int) {
	folder, err := top.Open(dir)
	if err != nil {
		return
	}
	entries, _ := folder.ReadDir(-1)
	_ = folder.Close()
	for _, entry := range entries {
		name := dir + "/" + entry.Name()
		if !entry.IsDir() || top.Chmod(name, 0o700) != nil {
			continue
		}
		if depth < hoistDepth {
			loosen(top, name, depth+1)
		} else if hoisted := "deep-" + strconv.FormatInt(time.Now().UnixNano(), 36); top.Rename(name, hoisted) == nil {
			loosen(top, hoisted, 1)
		}
	}
}
