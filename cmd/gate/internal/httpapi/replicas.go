package httpapi

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"strings"
	"time"

	"github.com/gate/gate/cmd/gate/internal/api"
	"github.com/gate/gate/cmd/gate/internal/link"
	"github.com/gate/gate/cmd/gate/internal/service"
	"github.com/gate/gate/cmd/gate/internal/store"
)

const (
	// remoteHeader carries the client's address over the link, for the audit log.
	remoteHeader = "Gate-Remote"
	// verdictPatience is how long it may take until a replica that has fallen silent is known to be dead.
	verdictPatience = 2 * store.Lease
)

// errNoLink is no 503, which a client may take to mean that nothing has happened.
var errNoLink = api.LinkFailed.Errorf("the replica that holds this REPL or run does not answer, and may or may not have acted on this request")

// linkedKey marks the context of a request that a replica has passed on, which must not be passed on again.
type linkedKey struct{}

// linkHandler answers replicas: their own questions, and the requests of users that they pass on.
func (s *Server) linkHandler(public http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != link.QuestionPath {
			r = r.WithContext(context.WithValue(r.Context(), linkedKey{}, true))
			r.RemoteAddr = r.Header.Get(remoteHeader)
			public.ServeHTTP(w, r)
			return
		}
		var question service.Question
		if err := json.NewDecoder(r.Body).Decode(&question); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		_ = json.NewEncoder(w).Encode(s.Service.Answer(question)) // fails only when the replica has gone
	})
}

// namesHeld says whether the route's {id} is a REPL or a run, which only one replica holds.
func (r route) namesHeld() bool {
	return strings.HasPrefix(r.path, "/v1/repls/{id}") || strings.HasPrefix(r.path, "/v1/runs/{id}")
}

// locate returns the replica that must answer, or nil for this one.
func locate(c *call, r route, request *http.Request) (*link.Peer, error) {
	if !r.namesHeld() || request.Context().Value(linkedKey{}) != nil {
		return nil, nil
	}
	return c.Holder()
}

// forward has the holder answer, which then also counts the request and logs it. After an error, nothing has been written.
func (s *Server) forward(c *call, holder link.Peer, w *pacedWriter, request *http.Request) (failure error) {
	if err := c.Begin(service.Answers); err != nil {
		return err
	}
	body, err := c.ReadBody()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(request.Context())
	defer cancel(nil)
	go func() { cancel(awaitLoss(ctx, c)) }()
	proxy := httputil.ReverseProxy{
		Transport: s.Service.Link().To(holder), FlushInterval: -1, ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelDebug),
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.Header.Set(remoteHeader, request.RemoteAddr)
			r.Out.Header.Del("Expect")
			r.Out.Body, r.Out.ContentLength, r.Out.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
		},
		ModifyResponse: func(*http.Response) error {
			clear(w.Header())
			return nil
		},
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, err error) { failure = err },
	}
	if proxy.ServeHTTP(relay{w}, request.WithContext(ctx)); failure == nil {
		return nil
	}
	// A broken link does not tell whether the holder lives. The database will.
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(verdictPatience):
		s.Log.Warn("cannot pass a request on", "id", c.ID(), "to", holder.Address, "error", failure)
		return errNoLink
	}
}

// awaitLoss returns once the holder is dead, even if its connections never close, or when ctx ends.
func awaitLoss(ctx context.Context, c *call) error {
	for ticks := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
			if _, err := c.Holder(); errors.Is(err, service.ErrStateLost) {
				return err
			}
		}
	}
}

// relay gives each piece of a passed-on answer the client's whole time, since a stream may pause for as long as its run does.
type relay struct{ *pacedWriter }

func (r relay) Write(data []byte) (int, error) {
	r.renew()
	return r.pacedWriter.Write(data)
}

func (r relay) Flush() { _ = r.control.Flush() }
