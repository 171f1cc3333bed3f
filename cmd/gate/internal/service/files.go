package service

import (
	"cmp"
	"io"
	"os"
	"strings"

	"github.com/gate/gate/cmd/gate/internal/workspace"
)

// maxListing bounds a listing's memory, which long paths could otherwise take to gigabytes.
const maxListing = 16 << 20

// ListFiles lists the target folder, or without one the whole workspace.
func (c *Call) ListFiles() (workspace.Listing, error) {
	// Listings take turns, as judging does, because each may cost much CPU time and memory.
	done, err := c.account.judging.take(c.ctx)
	if err != nil {
		return workspace.Listing{}, err
	}
	defer done()
	return c.account.workspace.List(cmp.Or(strings.TrimSuffix(c.Target, "/"), "."), maxListing)
}

// GetFile opens the target for reading.
func (c *Call) GetFile() (*os.File, workspace.Entry, error) { return c.account.workspace.Get(c.Target) }

// PutFile stores the body as the target.
func (c *Call) PutFile() (entry workspace.Entry, created bool, err error) {
	if c.account.suspended() {
		return entry, false, errSuspended
	}
	done, err := c.account.writing.share(c.ctx)
	if err != nil {
		return entry, false, err
	}
	defer done()
	return c.account.workspace.Put(c.Target, io.MultiReader(c.Body, lastLook{c}), c.Length)
}

// lastLook follows an upload's body, and fails if its sender has been barred while that arrived.
type lastLook struct{ *Call }

func (c lastLook) Read([]byte) (int, error) {
	if c.account.suspended() {
		return 0, errSuspended
	}
	return 0, cmp.Or(c.stillKnown(), io.EOF)
}

// DeleteFile removes the target, which may be a whole folder.
func (c *Call) DeleteFile() error {
	done, err := c.account.writing.share(c.ctx)
	if err != nil {
		return err
	}
	defer done()
	defer c.account.refreshEstimate()
	return c.account.workspace.Delete(c.Target)
}
