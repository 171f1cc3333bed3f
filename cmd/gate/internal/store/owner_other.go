//go:build !unix

package store

func giveToFolderOwner(_, _ string) error { return nil }
