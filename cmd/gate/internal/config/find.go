package config

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"github.com/gate/gate/cmd/gate/internal/textfile"
)

// Finder finds the configuration that governs a folder, and reads each file once.
// The zero value is ready.
type Finder struct {
	byFolder map[string]*Config
}

// Find returns the nearest configuration in or above the absolute folder dir, or nil.
func (f *Finder) Find(dir string) (*Config, error) {
	if config, ok := f.byFolder[dir]; ok {
		return config, nil
	}
	var config *Config
	var err error
	if path := fileIn(dir); path != "" {
		config, err = Load(path)
	} else if parent := filepath.Dir(dir); parent != dir {
		config, err = f.Find(parent)
	}
	if err != nil {
		return nil, err
	}
	if f.byFolder == nil {
		f.byFolder = map[string]*Config{}
	}
	f.byFolder[dir] = config
	return config, nil
}

// Found lists the configurations that Find has returned, in no order.
func (f *Finder) Found() (found []*Config) {
	for _, config := range f.byFolder {
		if config != nil && !slices.Contains(found, config) {
			found = append(found, config)
		}
	}
	return found
}

// IsName says whether Find looks in files of this name.
func IsName(name string) bool { return name == ownName || name == projectName }

// Nearest returns the path of the file that Find would read, or "".
func Nearest(dir string) string {
	if path := fileIn(dir); path != "" || filepath.Dir(dir) == dir {
		return path
	}
	return Nearest(filepath.Dir(dir))
}

// fileIn returns the configuration file in dir, or "". A file that might be one
// but cannot be read counts, so that Load reports it.
func fileIn(dir string) string {
	if path := filepath.Join(dir, ownName); isPresent(path) {
		return path
	}
	path := filepath.Join(dir, projectName)
	if !isPresent(path) {
		return ""
	}
	text, err := textfile.Read(path, maxSize)
	if err != nil {
		return path
	}
	// Most projects do not configure gate, and their file need not even be valid.
	if !bytes.Contains(text, []byte("gate")) {
		return ""
	}
	var document map[string]any
	if toml.Unmarshal(text, &document) == nil && toolTable(document) == nil {
		return ""
	}
	return path
}

// isPresent counts a broken link, but not a pipe, which checked code could leave
// to make a later read hang.
func isPresent(path string) bool {
	if _, err := os.Lstat(path); err != nil {
		return false
	}
	info, err := os.Stat(path)
	return err != nil || info.Mode().IsRegular()
}
