// Package api is what HTTP, "gate rpc" and "gate repl" have in common: the requests that an
// untrusted caller may send, their strict decoding, and the codes of errors.
package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gate/gate/gate"
	"github.com/gate/gate/runner"
)

const maxCheckPath = 1024

// Request is all that a caller may choose about a run or a step.
type Request struct {
	Code   *string                    `json:"code"` // nil if it is missing, which empty code is not
	Args   []string                   `json:"args"`
	Stdin  string                     `json:"stdin"`
	Inputs map[string]json.RawMessage `json:"inputs"`
	Limits gate.Limits                `json:"limits"`
	// Module, with empty Code, is run as "python -m" runs it.
	Module string `json:"module"`
	// InputTypes holds the types of the inputs that stand for more than plain JSON.
	InputTypes map[string]json.RawMessage `json:"input_types"`
	// Tools names the caller's functions, and Stream asks for the output as it is printed. Both bring [Event]s.
	Tools  []string `json:"tools"`
	Stream bool     `json:"stream"`
}

// Live says whether the caller listens to events.
func (r Request) Live() bool { return r.Stream || len(r.Tools) > 0 }

// ForGate returns a decoded request as the gate takes it.
func (r Request) ForGate() gate.Request {
	tools := map[string]gate.Tool{}
	for _, name := range r.Tools {
		tools[name] = unconnectedTool
	}
	return gate.Request{
		Code: *r.Code, Module: r.Module, Args: r.Args, Stdin: r.Stdin, Inputs: r.Inputs, InputTypes: r.InputTypes, Limits: r.Limits, Tools: tools,
	}
}

func (r Request) validate() error {
	if r.Code == nil {
		return BadRequest.Errorf(`the request needs "code", as in {"code": "print(1)"}`)
	}
	if len(r.Tools) > maxTools {
		return BadRequest.Errorf("a request may offer %d tools", maxTools)
	}
	return nil
}

// Check asks for the verdict that a run would get or, with a path, for that on a file of this name.
type Check struct {
	Request
	Path string `json:"path"`
}

func (c Check) validate() error {
	switch {
	case len(c.Path) > maxCheckPath:
		return BadRequest.Errorf(`"path" is over %d bytes`, maxCheckPath)
	case c.Path != "" && c.Module != "":
		return BadRequest.Errorf(`"module" cannot go with "path"`)
	case c.Path != "" && (len(c.Inputs) > 0 || c.Limits != gate.Limits{}):
		return BadRequest.Errorf(`"inputs" and "limits" belong to a run, so they cannot go with "path"`)
	}
	return c.Request.validate()
}

// Judge answers the check. An empty workspace means the gate's own.
func (c Check) Judge(ctx context.Context, g *gate.Gate, workspace string) (*gate.Result, error) {
	if c.Path != "" {
		return g.Check(ctx, gate.Source{Path: c.Path, Code: []byte(*c.Code), Decoded: true})
	}
	request := c.ForGate()
	request.Workspace = workspace
	return g.CheckRequest(ctx, request)
}

// OpenREPL asks for a new REPL.
type OpenREPL struct {
	Limits gate.Limits `json:"limits"`
}

// Decode reads one JSON object into a request, or into a struct that embeds one. No data stands for
// an empty object. An unknown field is refused, so that a caller's option is never silently dropped.
func Decode[T any](data []byte) (request T, err error) {
	// encoding/json would replace the bad bytes, and so run other code than was meant.
	if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return request, BadRequest.Errorf("the request is not UTF-8 text")
	}
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\ufeff"))))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&request); err != nil && err != io.EOF {
		return request, explainJSON(err)
	}
	if _, err := decoder.Token(); err != io.EOF {
		return request, BadRequest.Errorf("the request goes on after its JSON object")
	}
	if checked, ok := any(request).(interface{ validate() error }); ok {
		err = checked.validate()
	}
	return request, err
}

func explainJSON(err error) error {
	reason := strings.TrimPrefix(err.Error(), "json: ")
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if mistyped.Field == "" {
			return BadRequest.Errorf(`the request must be a JSON object such as {"code": "print(1)"}`)
		}
		field := mistyped.Field[strings.LastIndex(mistyped.Field, ".")+1:] // the rest names Go's types
		return BadRequest.Errorf("%q cannot be a JSON %s", field, mistyped.Value)
	}
	if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		return BadRequest.Errorf(`expected one JSON object such as {"code": "print(1)"}: %s`, reason)
	}
	if name, ok := strings.CutPrefix(reason, "unknown field "); ok && slices.Contains(runner.LimitNames(), runner.Limit(strings.Trim(name, `"`))) {
		reason += `; a limit goes inside "limits", as in {"limits": {"timeout": 5}}`
	}
	return BadRequest.Errorf("the request is not valid: %.512s", reason)
}
