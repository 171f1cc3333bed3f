//go:build linux

package tree_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/gate/gate/runner/tree"
)

func TestRemoveTakesDeepAndLockedFoldersAndFollowsNoLink(t *testing.T) {
	outside, top := t.TempDir(), filepath.Join(t.TempDir(), "top")
	deep := top + strings.Repeat("/d", 200)
	var limit syscall.Rlimit
	if err := errors.Join(
		os.WriteFile(outside+"/kept", nil, 0o600), os.MkdirAll(deep+"/locked/inner", 0o700), os.Symlink(outside, deep+"/link"),
		os.Chmod(deep+"/locked", 0), os.Chmod(top, 0), syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit),
		syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 64, Max: limit.Max}), // fewer than the folders are deep
	); err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(tree.Remove(top), syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)); err != nil {
		t.Error(err)
	}
	if _, err := os.Lstat(top); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the folder is still there: %v", err)
	}
	if _, err := os.Stat(outside + "/kept"); err != nil {
		t.Error(err)
	}
}
