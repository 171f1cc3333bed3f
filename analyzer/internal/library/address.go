package library

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/analyzer/internal/report"
	"github.com/gate/gate/analyzer/internal/value"
)

// How a call is told where to connect; see facts.Vocabulary.Connections. Any other form is a service's own host.
const (
	byURL     = "url"
	byHost    = "host"
	byBase    = "base"
	Listening = "listen"
)

// The keywords under which clients take an address, the likeliest first.
var addressKeywords = []string{
	"url", "base_url", "api_base", "azure_endpoint", "endpoint_url", "uri", "dsn", "conninfo", "command_executor",
	"host", "hostname", "hosts", "address", "server_address", "server", "bootstrap_servers", "domain",
}

const requestType = "urllib.request.Request"

// modelRequest keeps the URL in the object's Elem.
func modelRequest(c *Call) *value.Value {
	request := *modelObject(c)
	request.Elem = c.Arg(0, "url")
	return request.Tainted(c.Taint())
}

// Addresses returns each host that a call may name, without a place. A path or a relative URL names none.
func Addresses(c *Call, form string) (found []facts.Connection) {
	given, isGiven := c.address(form)
	if !isPositional(form) && (!isGiven || given.Is(value.None)) {
		if form == byBase {
			return nil
		}
		return []facts.Connection{finished(facts.Connection{Host: form})}
	}
	port := c.Arg(-1, "port")
	if form != byURL && isPositional(form) && len(c.Args) > 1 {
		port = c.Args[1].Value
	}
	given = given.Map(func(v *value.Value) *value.Value {
		switch {
		case v.Is(value.Object) && v.Name() == requestType:
			return v.Elem
		case isPair(v):
			port = v.Items[1]
			return v.Items[0]
		case v.Is(value.List):
			return v.Element().Bound()
		}
		return v
	})
	for option := range given.Options {
		address, ok := facts.Connection{Host: value.Hole}, true
		if option.IsText() {
			address, ok = parseAddress(report.Shown(option.Text), form)
		}
		if number, known := port.Int(); known && address.Port == 0 {
			address.Port = number
		}
		if ok {
			found = append(found, finished(address))
		}
	}
	return found
}

func isPositional(form string) bool { return form == byURL || form == byHost || form == Listening }

func isPair(v *value.Value) bool {
	return v.Is(value.List) && v.Has(value.Exact) && v.Has(value.Frozen) && len(v.Items) > 1 && !v.Items[1].IsText()
}

func (c *Call) address(form string) (v *value.Value, given bool) {
	for _, keyword := range addressKeywords {
		if i := slices.IndexFunc(c.Keywords, func(k Argument) bool { return k.Name == keyword }); i >= 0 {
			return c.Keywords[i].Value, true
		}
	}
	switch verb := c.Name[strings.LastIndexByte(c.Name, '.')+1:]; {
	case !isPositional(form), len(c.Args) == 0:
		return nil, false
	case verb == "sendto":
		return c.Args[len(c.Args)-1].Value, true
	case verb == "request" || verb == "stream": // the method comes first
		return c.Arg(1, ""), true
	case form == Listening && !c.First().IsText() && !isPair(c.First()): // an application or a handler may come first
		return c.Arg(1, ""), true
	}
	return c.First(), true
}

// URLAddress returns the host of a URL, without a place.
func URLAddress(url string) (facts.Connection, bool) {
	address, ok := parseAddress(url, byURL)
	return finished(address), ok
}

// parseAddress is by hand because net/url refuses text with holes in it, and much that clients accept.
func parseAddress(text, form string) (address facts.Connection, ok bool) {
	text = strings.TrimSpace(text)
	scheme, rest, isURL := strings.Cut(text, "://")
	switch {
	case isURL && !strings.ContainsAny(scheme, "/?"):
		address.Scheme, text = strings.ToLower(scheme), rest
	case strings.HasPrefix(text, "/"):
		return address, false
	case strings.Contains(text, "=") && !strings.Contains(text, "/"): // libpq's "host=db port=5432"
		address.Host = value.Hole
		for setting := range strings.FieldsSeq(text) {
			if host, found := strings.CutPrefix(setting, "host="); found {
				address.Host = strings.Trim(host, "'")
			} else if port, found := strings.CutPrefix(setting, "port="); found {
				address.Port, _ = strconv.Atoi(port)
			}
		}
		return address, true
	case form == byURL:
		return facts.Connection{Host: value.Hole}, strings.HasPrefix(text, value.Hole)
	}
	if end := strings.IndexAny(text, `/?#\`); end >= 0 {
		text = text[:end]
	}
	text = text[strings.LastIndexByte(text, '@')+1:]
	if colon := strings.LastIndexByte(text, ':'); colon >= 0 && (strings.Count(text, ":") == 1 || strings.HasSuffix(text[:colon], "]")) {
		if address.Port, _ = strconv.Atoi(text[colon+1:]); address.Port == 0 {
			address.Port = portNotKnown
		}
		text = text[:colon]
	}
	address.Host = text
	return address, text != "" || address.Scheme == ""
}

const portNotKnown = -1

var schemePorts = map[string]int{"ftp": 21, "http": 80, "https": 443, "ws": 80, "wss": 443}

func finished(address facts.Connection) facts.Connection {
	address.Host = strings.ToLower(strings.TrimSuffix(strings.Trim(address.Host, "[]"), "."))
	address.Known = !strings.Contains(address.Host, value.Hole)
	address.Port = max(cmp.Or(address.Port, schemePorts[address.Scheme]), 0)
	return address
}
