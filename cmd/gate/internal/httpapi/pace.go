package httpapi

import (
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/gate/gate/cmd/gate/internal/api"
)

// paceBytes is how much a client must send or take within each client timeout.
// Large transfers may so take as long as they need, and a trickle may not.
const paceBytes = 1 << 20

// pacedWriter gives up on a client that is slow to send the request or to read the response.
type pacedWriter struct {
	http.ResponseWriter
	control *http.ResponseController
	timeout time.Duration
	status  int
	credit  int  // bytes left under the current write deadline
	unread  bool // whether some of the request's body is still to come
}

// Setting a deadline fails only on a closed connection, which the next read or write reports.
func newPacedWriter(w http.ResponseWriter, request *http.Request, timeout time.Duration) *pacedWriter {
	p := &pacedWriter{ResponseWriter: w, control: http.NewResponseController(w), timeout: timeout, unread: request.ContentLength != 0}
	if p.unread {
		// This also bounds net/http's own wait for a body that the handler leaves unread.
		_ = p.control.SetReadDeadline(time.Now().Add(timeout))
	}
	return p
}

func (p *pacedWriter) WriteHeader(status int) {
	p.status = status
	if p.unread {
		p.Header().Set("Connection", "close")
	}
	p.renew()
	p.ResponseWriter.WriteHeader(status)
}

func (p *pacedWriter) renew() {
	p.credit = paceBytes
	_ = p.control.SetWriteDeadline(time.Now().Add(p.timeout))
}

func (p *pacedWriter) Write(data []byte) (written int, err error) {
	if p.status == 0 {
		p.WriteHeader(http.StatusOK)
	}
	for chunk := range slices.Chunk(data, paceBytes) {
		if p.credit <= 0 {
			p.renew()
		}
		n, err := p.ResponseWriter.Write(chunk)
		written, p.credit = written+n, p.credit-n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

type pacedBody struct {
	io.Reader
	writer *pacedWriter
	credit int
}

func (b *pacedBody) Read(data []byte) (int, error) {
	if b.credit <= 0 {
		b.credit = paceBytes
		_ = b.writer.control.SetReadDeadline(time.Now().Add(b.writer.timeout))
	}
	n, err := b.Reader.Read(data)
	b.credit -= n
	switch {
	case errors.Is(err, io.EOF):
		// A deadline left in place would look like a disconnection and cancel the run.
		b.writer.unread = false
		_ = b.writer.control.SetReadDeadline(time.Time{})
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = api.SlowClient.Errorf("the body arrived too slowly")
	case err != nil:
		err = api.BadRequest.Errorf("the body could not be read: %v", err)
	}
	return n, err
}
