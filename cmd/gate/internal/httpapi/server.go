// Package httpapi serves the service over HTTP. openapi.yaml describes the routes.
package httpapi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"math"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/net/netutil"
	"golang.org/x/sync/errgroup"

	"github.com/gate/gate/cmd/gate/internal/api"
	"github.com/gate/gate/cmd/gate/internal/service"
)

// Bounds that no flag moves.
const (
	maxConnections = 4096
	maxHeaderBytes = 32 << 10
	keepAlive      = time.Minute
	busyRetry      = 5 * time.Second
)

// refusals gives each code its status, and the remedies that name a route.
var refusals = map[api.Code]struct {
	status int
	remedy string
}{
	api.BadRequest: {400, ""}, api.Unauthorized: {401, ""}, api.Forbidden: {403, ""}, api.Suspended: {403, ""},
	api.NotFound: {404, ""}, api.MethodNotAllowed: {405, ""}, api.SlowClient: {408, ""},
	api.NotAFile: {409, ""}, api.Killed: {409, ""}, api.Conflict: {409, ""},
	api.StateLost: {410, ""}, api.LinkFailed: {502, ""}, api.Unavailable: {503, ""},
	api.TooLarge:    {413, "; put large data in the workspace with PUT /v1/files/{path}"},
	api.RateLimited: {429, ""}, api.CPUQuota: {429, ""}, api.TooManyREPLs: {429, "; close one with DELETE /v1/repls/{id}"},
	api.Disconnected: {499, ""}, // nginx's status for a client that left; only logs ever show it
	api.Internal:     {500, ""}, api.Busy: {503, ""}, api.NoRoom: {503, ""}, api.Paused: {503, ""}, api.Draining: {503, ""},
	api.WorkspaceQuota: {507, "; make room with DELETE /v1/files/{path}"}, api.DiskFull: {507, ""},
}

// Server answers HTTP requests.
type Server struct {
	Service       *service.Service
	Log           *slog.Logger
	ClientTimeout time.Duration // for each MiB that a client sends or reads

	requests *prometheus.CounterVec
}

// Serve answers on listener until drain is cancelled, then lets the running
// code finish. Cancelling abort ends that code at once.
func (s *Server) Serve(drain, abort context.Context, listener net.Listener) error {
	s.requests = promauto.With(s.Service.Metrics()).NewCounterVec(
		prometheus.CounterOpts{Name: "gate_requests_total", Help: "HTTP requests, by operation and status code."}, []string{"action", "code"})
	public := s.handler()
	listeners := map[net.Listener]http.Handler{listener: public}
	if link := s.Service.Link(); link != nil {
		listeners[netutil.LimitListener(link, maxConnections)] = s.linkHandler(public)
	}
	var servers []*http.Server
	failed := make(chan error, len(listeners))
	for listener, handler := range listeners {
		web := &http.Server{
			Handler:           handler,
			ReadHeaderTimeout: min(s.ClientTimeout, 10*time.Second),
			IdleTimeout:       keepAlive,
			MaxHeaderBytes:    maxHeaderBytes,
			ErrorLog:          slog.NewLogLogger(s.Log.Handler(), slog.LevelDebug),
		}
		servers = append(servers, web)
		go func() { failed <- web.Serve(listener) }()
	}
	select {
	case err := <-failed:
		return err
	case <-drain.Done():
	}
	// The port stays open meanwhile, so that /healthz says why and an admin can still kill a run.
	s.Service.Drain(abort)
	// The last answers may still be on their way to slow clients.
	flush, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	var closing errgroup.Group
	for _, web := range servers {
		closing.Go(func() error {
			if web.Shutdown(flush) != nil {
				s.Log.Warn("closing connections that are still busy")
			}
			return web.Close()
		})
	}
	return closing.Wait()
}

// Listen opens the address with a bound on connections.
func Listen(address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	return netutil.LimitListener(listener, maxConnections), nil
}

// serve logs a request before it answers, so that an answer implies its line in the audit log.
func (s *Server) serve(r route) http.HandlerFunc {
	return func(plain http.ResponseWriter, request *http.Request) {
		w, c := newPacedWriter(plain, request, s.ClientTimeout), s.Service.NewCall(request.Context())
		defer c.End()
		c.Target = cmp.Or(request.PathValue("id"), request.PathValue("name"), request.PathValue("path"))
		c.Body, c.Length = &pacedBody{Reader: request.Body, writer: w}, request.ContentLength
		events := &stream{writer: w}
		c.Send = events.send
		w.Header().Set("X-Request-Id", c.ID())
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")

		answer, err := s.act(c, r, w, request)
		if answer.forwarded {
			return
		} else if err != nil {
			answer = refusal(c.Refuse(r.action, err), w.Header())
		}
		// The gate logs judged code itself. Polling by probes and dashboards changes nothing and would drown the log.
		if err != nil || r.class == service.Others || r.class == service.Admins && r.method != http.MethodGet {
			c.Audit(r.action, map[string]string{
				"request": request.Method + " " + request.URL.Path, "remote": request.RemoteAddr, "answer": strconv.Itoa(answer.status),
			}, err)
		}
		if !events.end(answer, c.Live()) {
			answer.write(w, request)
		}
		s.requests.WithLabelValues(r.action, strconv.Itoa(w.status)).Inc()
	}
}

// act identifies the caller of a public route too, so that the log says whose request was refused.
func (s *Server) act(c *service.Call, r route, w *pacedWriter, request *http.Request) (reply, error) {
	var err error = api.Unauthorized.Errorf("send a token in the header `Authorization: Bearer TOKEN`")
	if scheme, secret, _ := strings.Cut(request.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		err = c.Identify(strings.TrimSpace(secret))
	}
	if err != nil && r.class != service.Public {
		return reply{}, err
	}
	holder, err := locate(c, r, request)
	if holder != nil {
		if err = s.forward(c, *holder, w, request); err == nil {
			return reply{forwarded: true}, nil
		}
	}
	if errors.Is(err, service.ErrStateLost) && r.method == http.MethodDelete {
		c.Forget()
		return reply{status: http.StatusNoContent}, nil
	} else if err == nil {
		err = c.Begin(r.class)
	}
	if err != nil {
		return reply{}, err
	}
	return r.handle(c, w.Header(), request)
}

// reply is a JSON body, or else a function that writes the whole response.
type reply struct {
	status int
	body   any
	send   http.HandlerFunc
	// forwarded says that another replica has answered.
	forwarded bool
}

func (a reply) write(w http.ResponseWriter, request *http.Request) {
	switch {
	case a.send != nil:
		a.send(w, request)
	case a.body == nil:
		w.WriteHeader(a.status)
	default:
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(a.status)
		_ = json.NewEncoder(w).Encode(a.body) // fails only when the client has gone
	}
}

func refusal(public api.Error, header http.Header) reply {
	form := refusals[public.Code]
	public.Message += form.remedy
	switch form.status {
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		header.Set("Retry-After", strconv.Itoa(int(math.Ceil(cmp.Or(public.RetryAfter, busyRetry).Seconds()))))
	case http.StatusUnauthorized:
		header.Set("WWW-Authenticate", `Bearer realm="gate"`)
	}
	return reply{status: form.status, body: map[string]api.Error{"error": public}}
}
