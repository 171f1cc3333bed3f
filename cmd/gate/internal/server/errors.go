package server

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"syscall"
	"time"

	"github.com/gate/gate/cmd/gate/internal/api"
	"github.com/gate/gate/cmd/gate/internal/server/admission"
	"github.com/gate/gate/cmd/gate/internal/server/workspace"
)

// statusClientGone is nginx's code for a request that its client abandoned. Only logs ever show it.
const statusClientGone = 499

const busyRetry = 5 * time.Second

// apiError is a refusal as the client sees it.
type apiError struct {
	Code    string `json:"code"`
	Message string `json:"message"`

	status     int
	retryAfter time.Duration
}

func (e *apiError) Error() string { return e.Message }

func refuse(status int, code, format string, args ...any) *apiError {
	return &apiError{Code: code, Message: fmt.Sprintf(format, args...), status: status}
}

func (e *apiError) retryIn(wait time.Duration) *apiError {
	e.retryAfter = wait
	return e
}

func badRequest(format string, args ...any) *apiError {
	return refuse(http.StatusBadRequest, "bad_request", format, args...)
}

func notFound(format string, args ...any) *apiError {
	return refuse(http.StatusNotFound, "not_found", format, args...)
}

func unavailable(code, format string, args ...any) *apiError {
	return refuse(http.StatusServiceUnavailable, code, format, args...).retryIn(busyRetry)
}

func errDraining() *apiError { return unavailable("draining", "the server is shutting down") }

func errPaused() *apiError { return unavailable("paused", "an admin has paused all runs") }

func errSuspended() *apiError {
	return refuse(http.StatusForbidden, "suspended", "an admin has suspended your runs and uploads")
}

func errKilled() *apiError { return refuse(http.StatusConflict, "killed", "an admin killed this run") }

func errRevoked() *apiError {
	return refuse(http.StatusUnauthorized, "unauthorized", "the token was revoked")
}

// classify gives the client's view of err, or nil where the server itself is at fault.
func classify(err error) *apiError {
	if known, ok := errors.AsType[*apiError](err); ok {
		return known
	}
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return refuse(http.StatusRequestEntityTooLarge, "too_large",
			"the body is over %d bytes; put large data in the workspace with PUT /v1/files/{path}", tooLarge.Limit)
	}
	switch {
	case api.Explain(err).Code == api.BadRequest, errors.Is(err, workspace.ErrBadPath):
		return badRequest("%v", err)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return refuse(http.StatusRequestTimeout, "slow_client", "the body arrived too slowly")
	case errors.Is(err, context.Canceled):
		return refuse(statusClientGone, "disconnected", "the client disconnected")
	case errors.Is(err, admission.ErrFull), errors.Is(err, admission.ErrTimeout):
		return unavailable("busy", "%v; try again later", err)
	case errors.Is(err, admission.ErrTooLarge):
		return unavailable("no_room", "%v; lower the memory, disk or tmp limit", err)
	case errors.Is(err, workspace.ErrOutside):
		return refuse(http.StatusForbidden, "forbidden", "%v", err)
	case errors.Is(err, workspace.ErrNotFile):
		return refuse(http.StatusConflict, "not_a_file", "%v", err)
	case errors.Is(err, workspace.ErrQuota), errors.Is(err, workspace.ErrTooDeep):
		return refuse(http.StatusInsufficientStorage, "workspace_quota", "%v; make room with DELETE /v1/files/{path}", err)
	}
	return nil
}

// fileError words what only the file routes may blame on the client, without the server's own paths.
func fileError(name string, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return notFound("there is no %q in the workspace", name)
	case errors.Is(err, fs.ErrPermission):
		return refuse(http.StatusForbidden, "forbidden", "the permissions of %q or its folder do not allow this", name)
	case errors.Is(err, syscall.ENOSPC):
		return refuse(http.StatusInsufficientStorage, "disk_full", "the server's disk is full")
	}
	return err
}
