package httpapi

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/gate/gate/cmd/gate/internal/api"
	"github.com/gate/gate/cmd/gate/internal/auditlog"
	"github.com/gate/gate/cmd/gate/internal/service"
	"github.com/gate/gate/cmd/gate/internal/store"
	"github.com/gate/gate/gate"
)

const defaultPage, maxPage = 50, 500

func getStatus(c *call, _ http.Header, request *http.Request) (reply, error) {
	period := time.Hour
	if err := readQuery(request, query{"period": into(&period, time.ParseDuration)}); err != nil {
		return reply{}, err
	}
	status, err := c.Status(period)
	return reply{status: http.StatusOK, body: status}, err
}

var statuses = []gate.Status{
	store.AnyLimit, gate.StatusExited, gate.StatusSignaled, gate.StatusCancelled, gate.StatusTimeout, gate.StatusCPU,
	gate.StatusMemory, gate.StatusProcesses, gate.StatusDisk, gate.StatusOutput, gate.StatusNetwork,
}

func listRuns(c *call, _ http.Header, request *http.Request) (reply, error) {
	f := store.Filter{Limit: defaultPage}
	moment := func(text string) (time.Time, error) { return auditlog.ParseTime(text, time.Now()) }
	if err := readQuery(request, query{
		"user": into(&f.User, word[string]), "rule": into(&f.Rule, word[string]), "status": into(&f.Status, oneOf(statuses...)),
		"verdict": into(&f.Verdict, oneOf(gate.Allow, gate.Warn, gate.Deny)), "action": into(&f.Action, oneOf("check", "run", "step")),
		"since": into(&f.Since, moment), "until": into(&f.Until, moment),
		"before": into(&f.Before, service.ParseNext), "limit": into(&f.Limit, pageSize),
	}); err != nil {
		return reply{}, err
	}
	page, err := c.ListOutcomes(f)
	return reply{status: http.StatusOK, body: page}, err
}

// query has a reader for each parameter that a route takes.
type query map[string]func(string) error

// readQuery refuses what it does not understand, since a filter that was dropped would look like one that matched.
func readQuery(request *http.Request, readers query) error {
	values, err := url.ParseQuery(request.URL.RawQuery)
	if err != nil {
		return api.BadRequest.Errorf("the query cannot be read: %v", err)
	}
	for name, given := range values {
		switch read := readers[name]; {
		case read == nil:
			return api.BadRequest.Errorf("this route has no parameter %q; /openapi.json lists them", name)
		case len(given) > 1:
			return api.BadRequest.Errorf("%q may be given only once", name)
		case given[0] != "":
			if err := read(given[0]); err != nil {
				return api.BadRequest.Errorf("%q: %v", name, err)
			}
		}
	}
	return nil
}

func into[T any](field *T, parse func(string) (T, error)) func(string) error {
	return func(text string) (err error) {
		*field, err = parse(text)
		return err
	}
}

func word[T ~string](text string) (T, error) {
	if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return "", errors.New("it must be printable text")
	}
	return T(text), nil
}

func oneOf[T ~string](choices ...T) func(string) (T, error) {
	return func(text string) (T, error) {
		if !slices.Contains(choices, T(text)) {
			return "", fmt.Errorf("it must be one of %q", choices)
		}
		return T(text), nil
	}
}

func pageSize(text string) (int, error) {
	size, err := strconv.Atoi(text)
	if err != nil || size < 1 || size > maxPage {
		return 0, fmt.Errorf("it must be a number from 1 to %d", maxPage)
	}
	return size, nil
}
