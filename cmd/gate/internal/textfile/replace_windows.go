package textfile

import (
	"crypto/rand"
	"io/fs"
	"os"
)

func swap(path string, content []byte, _ fs.FileInfo, _ fs.FileMode) error {
	temporary := path + "." + rand.Text()
	defer os.Remove(temporary)
	if err := os.WriteFile(temporary, content, 0o666); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}
