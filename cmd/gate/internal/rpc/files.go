package rpc

import (
	"bytes"
	"cmp"
	"fmt"
	"io"

	"github.com/gate/gate/cmd/gate/internal/server/workspace"
)

// fileError tells a missing file of the workspace from, say, a missing interpreter.
type fileError struct{ error }

func (e fileError) Unwrap() error { return e.error }

// handleFiles goes through the server's package because programs can leave links in any workspace.
func (s *session) handleFiles(method string, p fileParams) (any, error) {
	path := cmp.Or(s.gate.Options().Run.Workspace, ".")
	folder, err := workspace.Open(path, workspace.Config{Uploads: path})
	if err != nil {
		return nil, err
	}
	var result any
	switch method {
	case "files.list":
		return listFiles(folder)
	case "files.get":
		result, err = readFile(folder, p.File)
	case "files.put":
		_, _, err = folder.Put(p.File, bytes.NewReader(p.Data), int64(len(p.Data)))
	case "files.delete":
		err = folder.Delete(p.File)
	default:
		return nil, unknownMethod(method)
	}
	if err != nil {
		return nil, fileError{fmt.Errorf("%q: %w", p.File, err)}
	}
	return result, nil
}

func listFiles(folder *workspace.Workspace) (any, error) {
	entries := []workspace.Entry{}
	err := folder.List(".", func(entry workspace.Entry) error {
		entries = append(entries, entry)
		return nil
	})
	return map[string]any{"files": entries}, err
}

func readFile(folder *workspace.Workspace, name string) ([]byte, error) {
	file, _, err := folder.Get(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}
