package server

import (
	"crypto/rand"
	"encoding/json"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/gate/gate/cmd/gate/internal/server/quota"
	"github.com/gate/gate/cmd/gate/internal/server/state"
	"github.com/gate/gate/gate"
)

// The audit log's events besides the gate's own decisions and results.
const (
	eventRequest = "request"
	eventAlert   = "alert"
	eventServer  = "server"
)

// holder is whom a request, run or REPL belongs to.
type holder struct {
	id      string
	token   state.Token
	account *account
}

// call is one request on its way to a reply.
type call struct {
	holder
	request *http.Request
	writer  *pacedWriter
	refund  func() // gives back what the request took from a rate limit
}

// reply is a JSON body, or else a function that writes the whole response.
type reply struct {
	status  int
	body    any
	send    http.HandlerFunc
	audited bool // the gate has logged it as a decision
}

func ok(body any) *reply { return &reply{status: http.StatusOK, body: body} }

func noContent() *reply { return &reply{status: http.StatusNoContent} }

// serve logs a request before it answers, so that an answer implies its line in the audit log.
func (s *Server) serve(r route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		c := &call{holder: holder{id: rand.Text()}, request: request, writer: newPacedWriter(w, request, s.config.ClientTimeout)}
		header := w.Header()
		header.Set("X-Request-Id", c.id)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")

		err := s.authorize(c, r.access)
		if err == nil && r.access == users {
			defer c.account.pending.Add(-1)
			if c.account.pending.Add(1) > maxUserPending {
				err = refuse(http.StatusTooManyRequests, "rate_limited", "you have %d requests under way", maxUserPending).retryIn(time.Second)
			}
		}
		var answer *reply
		if err == nil {
			answer, err = r.handle(c)
		}
		// Polling by probes and dashboards changes nothing and would drown the log.
		if err != nil {
			answer = s.refusal(c, r, err)
		} else if !answer.audited && (r.access == users || r.method != http.MethodGet) {
			s.auditRequest(c, r, answer.status, "")
		}
		answer.write(c)
		s.metrics.requests.WithLabelValues(r.action, strconv.Itoa(c.writer.status)).Inc()
	})
}

func (a *reply) write(c *call) {
	switch {
	case a.send != nil:
		a.send(c.writer, c.request)
	case a.body == nil:
		c.writer.WriteHeader(a.status)
	default:
		c.writer.Header().Set("Content-Type", "application/json")
		c.writer.WriteHeader(a.status)
		_ = json.NewEncoder(c.writer).Encode(a.body) // fails only when the client has gone
	}
}

func (s *Server) authenticate(c *call) error {
	tokens, err := s.keyring.Current()
	if err != nil {
		return err
	}
	scheme, secret, _ := strings.Cut(c.request.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return refuse(http.StatusUnauthorized, "unauthorized", "send a token in the header `Authorization: Bearer TOKEN`")
	}
	token, found := tokens.Find(strings.TrimSpace(secret))
	if !found {
		return refuse(http.StatusUnauthorized, "unauthorized", "the token is unknown or was revoked")
	}
	c.token = token
	c.account, err = s.account(token.Name)
	return err
}

func (s *Server) authorize(c *call, needed access) error {
	if needed == anyone {
		return nil
	}
	if err := s.authenticate(c); err != nil {
		return err
	}
	role := c.token.Role
	if role == state.RoleAdmin || role == state.RoleUser && needed == users || role == state.RoleMetrics && needed == monitors {
		return nil
	}
	return refuse(http.StatusForbidden, "forbidden", "a token with the role %q cannot use this route", role)
}

// spend takes one request from a rate limit.
func (c *call) spend(limit *quota.Rate, what string) error {
	now := time.Now()
	if wait := limit.Take(now); wait > 0 {
		return refuse(http.StatusTooManyRequests, "rate_limited", "you may make %d %s a minute", limit.PerMinute(), what).retryIn(wait)
	}
	c.refund = func() { limit.Refund(now) }
	return nil
}

func (s *Server) refusal(c *call, r route, err error) *reply {
	public := classify(err)
	if public == nil {
		s.log.Error("request failed", "id", c.id, "user", c.token.Name, "action", r.action, "error", err)
		public = refuse(http.StatusInternalServerError, "internal", "gate failed; the operator's log has the cause under %s", c.id)
	}
	// A request that was malformed or met a busy server should not cost one of a user's few runs.
	if c.refund != nil && (public.status == http.StatusBadRequest || public.status == http.StatusServiceUnavailable) {
		c.refund()
	}
	brake := s.strangers
	if c.account != nil {
		brake = c.account.refusals
	}
	calm := brake.Allow()
	if calm || c.account != nil {
		s.auditRequest(c, r, public.status, excerpt(err.Error(), maxAuditText))
	}
	if !calm && c.account != nil {
		brake.hold(c.request)
	}
	header := c.writer.Header()
	if public.retryAfter > 0 {
		header.Set("Retry-After", strconv.Itoa(int(math.Ceil(public.retryAfter.Seconds()))))
	}
	if public.status == http.StatusUnauthorized {
		header.Set("WWW-Authenticate", `Bearer realm="gate"`)
	}
	return &reply{status: public.status, body: map[string]*apiError{"error": public}}
}

// refusalBrake keeps a client that retries in a tight loop from filling the
// disk with audit lines. Past its rate, a user's refusals are answered late and
// a stranger's are only counted.
type refusalBrake struct{ *rate.Limiter }

func newRefusalBrake() *refusalBrake { return &refusalBrake{rate.NewLimiter(5, 200)} }

func (*refusalBrake) hold(request *http.Request) {
	select {
	case <-time.After(time.Second):
	case <-request.Context().Done():
	}
}

const maxAuditText = 512

// strangerName cannot be a user's name.
const strangerName = "-"

func (s *Server) auditRequest(c *call, r route, status int, failure string) {
	user := strangerName
	if c.token.Name != "" {
		user = c.token.Name
	}
	detail := map[string]string{
		"request": excerpt(c.request.Method+" "+c.request.URL.Path, maxAuditText),
		"remote":  c.request.RemoteAddr,
		"answer":  strconv.Itoa(status),
	}
	s.audit(gate.AuditRecord{Event: eventRequest, Action: r.action, ID: c.id, User: user, Error: failure, Detail: detail})
}

// audit is for what has happened already, or must happen even with a full disk, such as a kill.
func (s *Server) audit(record gate.AuditRecord) {
	if err := s.gate.Audit(record); err != nil {
		s.metrics.storageErrors.Inc()
		s.log.Error("cannot write the audit log", "id", record.ID, "user", record.User, "action", record.Action, "error", err)
	}
}

// excerpt copies the start of text, so that the rest can be freed.
func excerpt(text string, limit int) string {
	if len(text) <= limit {
		return strings.Clone(text)
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
