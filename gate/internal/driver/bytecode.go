package driver

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/gate/gate/runner"
)

const maxCachedFiles = 128

//go:embed compile.py
var compiler []byte

// For returns the driver as bytecode for python, which saves each run from compiling it. The
// bytecode is kept beside the runner's own cache. Where it cannot be, the result is [asSource].
func For(ctx context.Context, python *runner.Interpreter, isolation runner.Isolation) Program {
	source := asSource()
	path, err := cachePath(python)
	if err != nil {
		return source
	}
	cached, _ := os.ReadFile(path) // a missing or damaged file is made anew
	if program, ok := unpack(cached); ok {
		return program
	}
	if cached, err = compile(ctx, python, isolation); err != nil {
		return source
	}
	program, ok := unpack(cached)
	if !ok {
		return source
	}
	_ = os.WriteFile(path, cached, 0o600) // a reader of half of it fails the checksum
	prune(python.CacheDir)
	return program
}

// prune keeps only the newest files. Each release of gate and each interpreter adds some, and one that is
// still in use is made anew.
func prune(dir string) {
	entries, _ := os.ReadDir(dir)
	var files []os.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, file := range files[min(len(files), maxCachedFiles):] {
		_ = os.Remove(filepath.Join(dir, file.Name()))
	}
}

// cachePath changes with the driver and with the interpreter's build.
func cachePath(python *runner.Interpreter) (string, error) {
	if python.CacheDir == "" {
		return "", errors.New("no cache")
	}
	binary, err := os.Stat(python.Executable)
	if err != nil {
		return "", err
	}
	key := sha256.New()
	fmt.Fprintln(key, python.Executable, python.Version, binary.Size(), binary.ModTime().UnixNano())
	key.Write(compiler)
	for _, name := range slices.Sorted(maps.Keys(asSource().Files)) {
		key.Write(asSource().Files[name])
	}
	return filepath.Join(python.CacheDir, fmt.Sprintf("driver-%x", key.Sum(nil)[:12])), nil
}

// compile runs in a sandbox of its own, out of reach of any workspace or variable.
func compile(ctx context.Context, python *runner.Interpreter, isolation runner.Isolation) ([]byte, error) {
	files := maps.Clone(asSource().Files)
	files["compile.py"] = compiler
	process, err := runner.Start(ctx, runner.Spec{
		Python: python, Isolation: isolation, Files: files, MinFreeDisk: -1,
		Args: []string{"-I", "-S", runner.FilesDir + "/compile.py"},
	})
	if err != nil {
		return nil, err
	}
	defer process.Close()
	if err := process.Begin(runner.Step{}); err != nil {
		return nil, err
	}
	result, err := process.Wait()
	if err != nil {
		return nil, err
	}
	if result.Status != runner.StatusExited || result.ExitCode != 0 {
		return nil, fmt.Errorf("compiling the driver failed: %s", result.Stderr)
	}
	checksum := sha256.Sum256(result.Stdout)
	return append(checksum[:], result.Stdout...), nil
}

// unpack reads a checksum and then the compiled driver.
func unpack(cached []byte) (Program, bool) {
	if len(cached) <= sha256.Size || sha256.Sum256(cached[sha256.Size:]) != [sha256.Size]byte(cached) {
		return Program{}, false
	}
	const script = "gate_driver.pyc"
	return Program{Files: map[string][]byte{script: cached[sha256.Size:]}, Script: script}, true
}
