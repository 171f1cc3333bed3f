package api

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gate/gate/gate"
)

// Code names a kind of error for programs.
type Code string

// The codes. docs/server.md says what each means.
const (
	BadRequest       Code = "bad_request"
	Unauthorized     Code = "unauthorized"
	Forbidden        Code = "forbidden"
	Suspended        Code = "suspended"
	NotFound         Code = "not_found"
	MethodNotAllowed Code = "method_not_allowed"
	SlowClient       Code = "slow_client"
	NotAFile         Code = "not_a_file"
	Killed           Code = "killed"
	Conflict         Code = "conflict"
	StateLost        Code = "state_lost"
	TooLarge         Code = "too_large"
	RateLimited      Code = "rate_limited"
	CPUQuota         Code = "cpu_quota"
	TooManyREPLs     Code = "too_many_repls"
	Disconnected     Code = "disconnected"
	Internal         Code = "internal"
	LinkFailed       Code = "link_failed"
	Busy             Code = "busy"
	NoRoom           Code = "no_room"
	Paused           Code = "paused"
	Draining         Code = "draining"
	Unavailable      Code = "unavailable"
	WorkspaceQuota   Code = "workspace_quota"
	DiskFull         Code = "disk_full"
	// Failed is any other error. Its text may name the host's paths, so a server answers Internal instead.
	Failed Code = "failed"
)

// Error is a refusal or a failure as the caller sees it.
type Error struct {
	Code       Code          `json:"code"`
	Message    string        `json:"message"`
	RetryAfter time.Duration `json:"-"` // zero unless it is known when the request can succeed
}

func (e *Error) Error() string { return e.Message }

// RetryIn sets RetryAfter.
func (e *Error) RetryIn(wait time.Duration) *Error {
	e.RetryAfter = wait
	return e
}

// Errorf returns an error with this code.
func (c Code) Errorf(format string, args ...any) *Error {
	return &Error{Code: c, Message: fmt.Sprintf(format, args...)}
}

// Explain returns the whole text of err with the code of its cause.
func Explain(err error) Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return Error{known.Code, err.Error(), known.RetryAfter}
	}
	switch {
	case errors.Is(err, gate.ErrBadRequest):
		return *BadRequest.Errorf("%v", err)
	case errors.Is(err, context.Canceled):
		return *Disconnected.Errorf("the client disconnected")
	}
	return *Failed.Errorf("%v", err)
}
