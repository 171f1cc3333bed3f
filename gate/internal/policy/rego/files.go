package rego

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// maxPolicySize bounds one Rego file, maxDataSize one data file, and maxBundleSize all that an archive unpacks to.
	maxPolicySize = 4 << 20
	maxDataSize   = 16 << 20
	maxBundleSize = 64 << 20
)

// file is Rego or data that a user supplied.
type file struct {
	name string
	text []byte
	// under is where in data the content of a data file goes.
	under []string
}

func isData(name string) bool {
	return slices.Contains([]string{".json", ".yaml", ".yml"}, strings.ToLower(filepath.Ext(name)))
}

// isBundled says whether OPA reads a file of a bundle.
func isBundled(name string) bool {
	return isPolicyFile(name) || isData(name) && strings.TrimSuffix(path.Base(name), path.Ext(name)) == "data"
}

// IsLoaded says whether a file of this name in a policy's folder can be part of the policy.
func IsLoaded(name string) bool {
	return (isPolicyFile(name) || isData(name)) && !strings.HasPrefix(filepath.Base(name), ".")
}

// reader gathers the files of policies, each once.
type reader struct {
	files []file
	seen  []fs.FileInfo
}

// add reads a file, a folder or a bundle.
func (r *reader) add(name string) error {
	lower := strings.ToLower(name)
	switch {
	case isFolder(name):
		return r.addFolder(name)
	case strings.HasSuffix(lower, ".tar.gz") || strings.HasSuffix(lower, ".tgz"):
		if isNew, err := r.admit(name, maxBundleSize); !isNew {
			return err
		}
		if err := r.addArchive(name); err != nil {
			return fmt.Errorf("cannot read the bundle %s: %w", name, err)
		}
		return nil
	}
	return r.addFile(name, nil)
}

// admit refuses what cannot be a policy's file, and says whether it has yet to be read.
func (r *reader) admit(name string, limit int64) (bool, error) {
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return false, fmt.Errorf("cannot read the policy: %w", err)
	case !info.Mode().IsRegular():
		return false, fmt.Errorf("the policy %s is not a regular file", name)
	case info.Size() > limit:
		return false, tooLarge(name, limit)
	case slices.ContainsFunc(r.seen, func(other fs.FileInfo) bool { return os.SameFile(info, other) }):
		return false, nil
	}
	r.seen = append(r.seen, info)
	return true, nil
}

func tooLarge(name string, limit int64) error {
	return fmt.Errorf("the policy %s is larger than %d MiB", name, limit>>20)
}

func sizeLimit(name string) int64 {
	if isData(name) {
		return maxDataSize
	}
	return maxPolicySize
}

func (r *reader) addFile(name string, under []string) error {
	if isNew, err := r.admit(name, sizeLimit(name)); !isNew {
		return err
	}
	text, err := os.ReadFile(name)
	if err != nil {
		return fmt.Errorf("cannot read the policy: %w", err)
	}
	r.files = append(r.files, file{name, text, under})
	return nil
}

// foldersOf splits the folder of a slash-separated path.
func foldersOf(name string) []string {
	return strings.FieldsFunc(path.Dir(path.Clean("/"+name)), func(r rune) bool { return r == '/' })
}

// addFolder leaves out tests and hidden files. A folder with a manifest is a bundle.
func (r *reader) addFolder(folder string) error {
	isWanted, count := IsLoaded, 0
	if _, err := os.Stat(filepath.Join(folder, ".manifest")); err == nil {
		isWanted = isBundled
	}
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		switch hidden := name != "." && strings.HasPrefix(path.Base(name), "."); {
		case err != nil:
			return fmt.Errorf("cannot read the policy folder %s: %w", folder, err)
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || entry.IsDir():
		case isFolder(filepath.Join(folder, name)):
			return fmt.Errorf("%s is a link to a folder, which gate does not follow: move the link out and name it as a policy of its own", filepath.Join(folder, name))
		case isWanted(name):
			count++
			return r.addFile(filepath.Join(folder, name), foldersOf(name))
		}
		return nil
	})
	if err == nil && count == 0 {
		err = fmt.Errorf("the policy folder %s holds no .rego file, tests apart, and no data", folder)
	}
	return err
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// addArchive reads what "opa build" writes.
func (r *reader) addArchive(name string) error {
	packed, err := os.Open(name)
	if err != nil {
		return err
	}
	defer packed.Close()
	unpacked, err := gzip.NewReader(packed)
	if err != nil {
		return err
	}
	bounded := &io.LimitedReader{R: unpacked, N: maxBundleSize}
	for archive := tar.NewReader(bounded); ; {
		err := r.addMember(name, archive)
		switch {
		case bounded.N == 0:
			return fmt.Errorf("it unpacks to more than %d MiB", maxBundleSize>>20)
		case errors.Is(err, io.EOF):
			_, err = io.Copy(io.Discard, bounded) // to the checksum
			return err
		case err != nil:
			return err
		}
	}
}

func (r *reader) addMember(bundle string, archive *tar.Reader) error {
	header, err := archive.Next()
	if err != nil {
		return err
	}
	switch base := path.Base(header.Name); {
	case base == ".signatures.json":
		return errors.New("it is signed, and gate has no key to verify it with; verify it with opa, and name its unpacked folder")
	case base == "patch.json":
		return errors.New("it is a delta bundle, which holds only changes to another")
	case header.Typeflag == tar.TypeDir || strings.HasPrefix(base, ".") || !isBundled(header.Name):
		return nil
	case header.Typeflag != tar.TypeReg:
		return fmt.Errorf("%s is not a regular file", header.Name)
	case header.Size > sizeLimit(base):
		return tooLarge(header.Name, sizeLimit(base))
	}
	text, err := io.ReadAll(archive)
	r.files = append(r.files, file{bundle + path.Clean("/"+header.Name), text, foldersOf(header.Name)})
	return err
}
