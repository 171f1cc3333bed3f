package server

import (
	"cmp"
	"io"
	"io/fs"
	"net/http"
	"strconv"
	"strings"

	"github.com/gate/gate/cmd/gate/internal/server/workspace"
)

// otherRequests names what --file-rate counts.
const otherRequests = "file, usage and REPL management requests"

// maxListing bounds a listing's memory, which long paths could otherwise take to gigabytes.
const maxListing = 16 << 20

type listing struct {
	Files     []workspace.Entry `json:"files"`
	Truncated bool              `json:"truncated"`
}

func (s *Server) listFiles(c *call) (*reply, error) {
	if err := c.spend(c.account.fileRate, otherRequests); err != nil {
		return nil, err
	}
	// Listings take turns, as judging does, because each may cost much CPU time and memory.
	done, err := takeTurn(c.request.Context(), c.account.judging)
	if err != nil {
		return nil, err
	}
	defer done()
	folder := cmp.Or(strings.TrimSuffix(c.request.URL.Query().Get("folder"), "/"), ".")
	list, size := listing{Files: []workspace.Entry{}}, 0
	err = c.account.workspace.List(folder, func(entry workspace.Entry) error {
		if size += len(entry.Path) + 80; size > maxListing {
			list.Truncated = true
			return fs.SkipAll
		}
		list.Files = append(list.Files, entry)
		return nil
	})
	if err != nil && !list.Truncated {
		return nil, fileError(folder, err)
	}
	return ok(list), nil
}

func (s *Server) getFile(c *call) (*reply, error) {
	if err := c.spend(c.account.fileRate, otherRequests); err != nil {
		return nil, err
	}
	name := c.request.PathValue("path")
	file, entry, err := c.account.workspace.Get(name)
	if err != nil {
		return nil, fileError(name, err)
	}
	return &reply{status: http.StatusOK, send: func(w http.ResponseWriter, r *http.Request) {
		defer file.Close()
		// A page that a program wrote must never render in the dashboard's origin.
		w.Header().Set("Content-Type", "application/octet-stream")
		w.Header().Set("Content-Disposition", "attachment")
		w.Header().Set("Content-Length", strconv.FormatInt(entry.Size, 10))
		w.WriteHeader(http.StatusOK)
		if r.Method != http.MethodHead {
			_, _ = io.CopyN(w, file, entry.Size) // the client notices a short body by its length
		}
	}}, nil
}

func (s *Server) putFile(c *call) (*reply, error) {
	if err := c.spend(c.account.fileRate, otherRequests); err != nil {
		return nil, err
	}
	if s.board.isSuspended(c.account.name) {
		return nil, errSuspended()
	}
	name := c.request.PathValue("path")
	entry, created, err := c.account.workspace.Put(name, c.body(), c.request.ContentLength)
	if err != nil {
		return nil, fileError(name, err)
	}
	if created {
		return &reply{status: http.StatusCreated, body: entry}, nil
	}
	return ok(entry), nil
}

func (s *Server) deleteFile(c *call) (*reply, error) {
	if err := c.spend(c.account.fileRate, otherRequests); err != nil {
		return nil, err
	}
	name := c.request.PathValue("path")
	if err := c.account.workspace.Delete(name); err != nil {
		return nil, fileError(name, err)
	}
	c.account.refreshEstimate()
	return noContent(), nil
}
