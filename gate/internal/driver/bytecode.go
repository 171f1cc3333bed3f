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

//go:embed compile.py
var compiler []byte

// For returns the driver as bytecode for python, which saves each run from compiling it. The
// bytecode is kept beside the runner's own cache. Where it cannot be, the result is [Source].
func For(ctx context.Context, python *runner.Interpreter, isolation runner.Isolation) Program {
	source := Source()
	names := slices.Sorted(maps.Keys(source.Files))
	path, err := cachePath(python, names)
	if err != nil {
		return source
	}
	bundle, _ := os.ReadFile(path) // a missing or damaged file is made anew
	if program, ok := unpack(bundle, names); ok {
		return program
	}
	if bundle, err = compile(ctx, python, isolation, names); err != nil {
		return source
	}
	program, ok := unpack(bundle, names)
	if !ok {
		return source
	}
	_ = os.WriteFile(path, bundle, 0o600) // a reader of half of it fails the checksum
	return program
}

// cachePath changes with the driver and with the interpreter's build.
func cachePath(python *runner.Interpreter, names []string) (string, error) {
	if python.CacheDir == "" {
		return "", errors.New("no cache")
	}
	binary, err := os.Stat(python.Executable)
	if err != nil {
		return "", err
	}
	key := sha256.New()
	fmt.Fprintln(key, python.Executable, python.Version, binary.Size(), binary.ModTime().UnixNano(), names)
	key.Write(compiler)
	for _, name := range names {
		key.Write(Source().Files[name])
	}
	return filepath.Join(python.CacheDir, fmt.Sprintf("driver-%x", key.Sum(nil)[:12])), nil
}

// compile runs in a sandbox of its own, out of reach of any workspace or variable.
func compile(ctx context.Context, python *runner.Interpreter, isolation runner.Isolation, names []string) ([]byte, error) {
	files := maps.Clone(Source().Files)
	files["compile.py"] = compiler
	process, err := runner.Start(ctx, runner.Spec{
		Python: python, Isolation: isolation, Files: files, MinFreeDisk: -1,
		Args: append([]string{"-I", "-S", runner.FilesDir + "/compile.py"}, names...),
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
	checksum := sha256.Sum256(result.Stdout)
	return append(checksum[:], result.Stdout...), nil
}

// unpack reads a checksum and then one compiled file for each name.
func unpack(bundle []byte, names []string) (Program, bool) {
	if len(bundle) < sha256.Size || sha256.Sum256(bundle[sha256.Size:]) != [sha256.Size]byte(bundle) {
		return Program{}, false
	}
	compiled := splitFields(bundle[sha256.Size:], len(names))
	if len(compiled) != len(names) {
		return Program{}, false
	}
	program := Program{Files: map[string][]byte{}, Script: Source().Script + "c"}
	for i, name := range names {
		program.Files[name+"c"] = compiled[i]
	}
	return program, true
}
