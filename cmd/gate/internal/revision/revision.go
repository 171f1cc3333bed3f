// Package revision reads files as a git revision had them.
package revision

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Revision is one tree of a repository.
type Revision struct {
	// Top is the absolute top folder of the work tree.
	Top string
	// Unrelated says that no shared commit was found, as in a shallow clone, so that this is the named revision itself.
	Unrelated bool
	// Renamed gives the former path of each file that has moved since. Both are absolute.
	Renamed map[string]string
	// blobs maps each regular file's slash-separated path to its object. A file that
	// has been renamed since is listed under its present path too.
	blobs map[string]string
}

// Open finds, in the repository around dir, the last commit that HEAD shares with the revision called name.
// As for git diff, "a...b" is the last commit that a and b share.
func Open(ctx context.Context, dir, name string) (*Revision, error) {
	top, err := git(ctx, dir, "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, err
	}
	r := &Revision{Top: filepath.Clean(strings.TrimSuffix(top, "\n")), Renamed: map[string]string{}, blobs: map[string]string{}}
	tree, err := r.base(ctx, name)
	if err != nil {
		return nil, err
	}
	if err := r.list(ctx, tree); err != nil {
		return nil, err
	}
	return r, r.followRenames(ctx, tree)
}

func (r *Revision) base(ctx context.Context, name string) (string, error) {
	from, to, _ := strings.Cut(name, "..")
	ends := []string{cmp.Or(from, "HEAD"), cmp.Or(strings.TrimPrefix(to, "."), "HEAD")}
	for i, end := range ends {
		object, err := git(ctx, r.Top, "rev-parse", "--verify", "--quiet", "--end-of-options", end+"^{}")
		if err != nil {
			return "", fmt.Errorf("git knows no revision %q; a shallow clone may have to fetch it first", end)
		}
		ends[i] = strings.TrimSpace(object)
	}
	shared, err := git(ctx, r.Top, "merge-base", ends[0], ends[1])
	r.Unrelated = err != nil
	return cmp.Or(strings.TrimSpace(shared), ends[0]), nil
}

func (r *Revision) list(ctx context.Context, tree string) error {
	listing, err := git(ctx, r.Top, "ls-tree", "-r", "-z", tree)
	for record := range strings.SplitSeq(listing, "\x00") {
		description, path, _ := strings.Cut(record, "\t")
		if fields := strings.Fields(description); len(fields) == 3 && strings.HasPrefix(fields[0], "100") {
			r.blobs[path] = fields[2]
		}
	}
	return err
}

func (r *Revision) followRenames(ctx context.Context, tree string) error {
	renames, err := git(ctx, r.Top, "diff-index", "--find-renames", "--diff-filter=R", "--name-status", "-z", tree, "--")
	for fields := strings.Split(renames, "\x00"); len(fields) >= 3; fields = fields[3:] {
		if blob, ok := r.blobs[fields[1]]; ok {
			r.blobs[fields[2]], r.Renamed[filepath.Join(r.Top, fields[2])] = blob, filepath.Join(r.Top, fields[1])
		}
	}
	return err
}

// Export writes the wanted files below the folder dir. Paths are slash-separated
// and relative to the top.
func (r *Revision) Export(ctx context.Context, dir string, wanted func(path string) bool) error {
	var paths []string
	var objects bytes.Buffer
	for path, blob := range r.blobs {
		if wanted(path) {
			paths = append(paths, path)
			fmt.Fprintln(&objects, blob)
		}
	}
	// A tree can hold names such as "..", which a Root refuses.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cmd := exec.CommandContext(ctx, "git", "-C", r.Top, "cat-file", "--batch", "--buffer")
	cmd.Stdin = &objects
	pipe, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	contents := bufio.NewReader(pipe)
	for _, path := range paths {
		if err := copyObject(contents, root, filepath.FromSlash(path)); err != nil {
			stop()
			_ = cmd.Wait() // only to collect the process that was just stopped
			return fmt.Errorf("reading %s from git: %w", path, err)
		}
	}
	return cmd.Wait()
}

// copyObject writes the next answer of "git cat-file --batch" to path.
func copyObject(contents *bufio.Reader, root *os.Root, path string) error {
	header, err := contents.ReadString('\n')
	if err != nil {
		return err
	}
	var object string
	var size int64
	if _, err := fmt.Sscanf(header, "%s blob %d", &object, &size); err != nil {
		return errors.New(strings.TrimSpace(header))
	}
	if err := root.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := root.Create(path)
	if err != nil {
		return err
	}
	_, err = io.CopyN(file, contents, size)
	if err := cmp.Or(err, file.Close()); err != nil {
		return err
	}
	_, err = contents.Discard(len("\n"))
	return err
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	// A file-system monitor is a program that the repository's own settings name.
	cmd := exec.CommandContext(ctx, "git", append([]string{"-C", dir, "-c", "core.fsmonitor=false"}, args...)...)
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", fmt.Errorf("git: %s", strings.TrimPrefix(strings.TrimSpace(string(exit.Stderr)), "fatal: "))
	}
	return string(out), err
}
