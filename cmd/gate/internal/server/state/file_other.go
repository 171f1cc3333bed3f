//go:build !unix

package state

import "github.com/google/renameio/v2/maybe"

func replaceFile(path string, data []byte) error { return maybe.WriteFile(path, data, 0o600) }

func giveToFolderOwner(_, _ string) error { return nil }
