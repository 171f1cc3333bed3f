package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/time/rate"

	"github.com/gate/gate/cmd/gate/internal/api"
	"github.com/gate/gate/cmd/gate/internal/store"
	"github.com/gate/gate/gate"
)

// Class says who may make a call, and which rate limit counts it.
type Class string

// The classes. Those of users are worded for the refusal of a rate limit.
const (
	Public   Class = "public"
	Monitors Class = "monitors"
	Admins   Class = "admins"
	Answers  Class = "answers" // to calls of tools, and what is passed on to a replica: their rate is bounded elsewhere
	Checks   Class = "checks"
	Runs     Class = "runs"
	Steps    Class = "REPL steps"
	Others   Class = "file, history, usage and REPL management requests"
)

const (
	maxUserPending = 64 // calls of one user under way
	maxAuditText   = 512
	slowBody       = 100 * time.Millisecond
)

// holder says which call a run or a REPL came from.
type holder struct {
	id       string
	token    store.Token
	received time.Time
}

// Call is one request. A transport calls Identify, Begin, one operation and End, in that order.
type Call struct {
	Target string          // the REPL, file, history entry, run or user that the request names
	Body   io.Reader       // read only once the call has begun
	Length int64           // of Body, or negative if that is unknown
	Send   func(api.Event) // passes on what a run's caller listens to

	holder
	ctx     context.Context
	service *Service
	account *account // nil for a stranger
	pending bool     // whether it counts towards maxUserPending
	live    bool
	refund  func() // gives back what it took from a rate limit
}

// NewCall returns a call that ctx cancels.
func (s *Service) NewCall(ctx context.Context) *Call {
	return &Call{holder: holder{id: rand.Text(), received: time.Now()}, ctx: ctx, service: s}
}

// isID keeps from a database the bytes that it would refuse.
func isID(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// ID names the call in the audit log.
func (c *Call) ID() string { return c.id }

// Identify finds the caller by the secret of their token.
func (c *Call) Identify(secret string) error {
	tokens, err := c.service.store.CurrentTokens()
	if err != nil {
		return err
	}
	var found bool
	if c.token, found = tokens.Find(secret); !found {
		return api.Unauthorized.Errorf("the token is unknown or was revoked")
	}
	c.account = c.service.account(c.token.Name)
	return nil
}

// Begin holds the call to its caller's role, the kill switches and the rate limit.
func (c *Call) Begin(class Class) error {
	s, role := c.service, c.token.Role
	perMinute, forUsers := s.rates[class]
	forUsers = forUsers || class == Answers
	switch {
	case class != Public && role != store.RoleAdmin && (role != store.RoleUser || !forUsers) && (role != store.RoleMetrics || class != Monitors):
		return api.Forbidden.Errorf("a token with the role %q cannot use this route", role)
	case !forUsers:
		return nil
	}
	if c.pending = true; c.account.pending.Add(1) > maxUserPending {
		return api.RateLimited.Errorf("you have %d requests under way", maxUserPending).RetryIn(time.Second)
	}
	if class == Answers {
		return nil
	}
	if err := s.jobs.mayRun(c.token.Name); err != nil && (class == Runs || class == Steps) {
		return err
	}
	now := time.Now()
	if wait, err := s.store.CountRequest(c.token.Name, string(class), perMinute, now); err != nil {
		return err
	} else if wait > 0 {
		return api.RateLimited.Errorf("you may make %d %s a minute", perMinute, class).RetryIn(wait)
	}
	c.refund = func() {
		s.noteStorageError("cannot refund a request", s.store.RefundRequest(c.token.Name, string(class), now))
	}
	return cmp.Or(c.account.runs.AwaitCancelled(c.ctx), c.account.makeWorkspace())
}

// End follows the last byte of the answer.
func (c *Call) End() {
	if c.pending {
		c.account.pending.Add(-1)
	}
}

// Refuse returns what the caller may know of the error that ended the call.
func (c *Call) Refuse(action string, err error) api.Error {
	public := api.Explain(err)
	if errors.Is(err, store.ErrUnavailable) {
		c.service.cluster.warn("a request failed for want of the database", err)
		public = *errUnavailable
	}
	if c.pending {
		c.account.count(store.Tally{Refusals: 1})
	}
	if public.Code == api.Failed {
		c.service.log.Error("request failed", "id", c.id, "user", c.token.Name, "action", action, "error", err)
		return *api.Internal.Errorf("gate failed; the operator's log has the cause under %s", c.id)
	}
	// A request that was malformed or met a busy server should not cost one of a user's few runs.
	if c.refund != nil && slices.Contains([]api.Code{api.BadRequest, api.Busy, api.NoRoom, api.Paused, api.Draining, api.Unavailable}, public.Code) {
		c.refund()
	}
	return public
}

// newRefusalRate keeps a client that retries in a tight loop from filling the disk with audit lines.
func newRefusalRate() *rate.Limiter { return rate.NewLimiter(5, 200) }

// Audit logs the call, with its failure if it has one. Past their rate, a user's
// refusals are held up for a second and those of strangers are left out.
func (c *Call) Audit(action string, detail map[string]string, failure error) {
	record := gate.AuditRecord{Event: "request", Action: action, ID: c.id, User: cmp.Or(c.token.Name, "-"), Detail: detail}
	for key, text := range detail {
		detail[key] = excerpt(text, maxAuditText)
	}
	if failure != nil {
		record.Error = excerpt(failure.Error(), maxAuditText)
	}
	if failure != nil && c.account == nil && !c.service.strangerRefusals.Allow() {
		return
	}
	c.service.audit(record)
	if failure != nil && c.account != nil && !c.account.refusals.Allow() {
		select {
		case <-time.After(time.Second):
		case <-c.ctx.Done():
		}
	}
}

// ReadBody reads a JSON body, within its limit.
func (c *Call) ReadBody() (data []byte, err error) {
	limit := c.service.config.BodyLimit
	if c.Length <= limit {
		if data, err = io.ReadAll(io.LimitReader(c.Body, limit+1)); err != nil {
			return nil, err
		}
	}
	if max(c.Length, int64(len(data))) > limit {
		return nil, api.TooLarge.Errorf("the body is over %d bytes", limit)
	}
	return data, c.stillKnown()
}

// stillKnown looks at the token again if the body was slow to come, since a client can hold one back past a revocation.
func (c *Call) stillKnown() error {
	if c.account == nil || time.Since(c.received) < slowBody {
		return nil
	}
	tokens, err := c.service.store.CurrentTokens()
	if err == nil && !tokens.Holds(c.token) {
		return errRevoked
	}
	return err
}

func decodeBody[T any](c *Call) (request T, err error) {
	data, err := c.ReadBody()
	if err != nil {
		return request, err
	}
	return api.Decode[T](data)
}
