// Package state forwards to package store until its last caller has moved.
package state

import "github.com/gate/gate/cmd/gate/internal/store"

// Open opens an existing state folder.
func Open(path string) (*store.Folder, error) { return store.Open(path) }
