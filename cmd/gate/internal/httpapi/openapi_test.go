//go:build linux

package httpapi

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/gate/gate/cmd/gate/internal/api"
	"github.com/gate/gate/cmd/gate/internal/service"
	"github.com/gate/gate/cmd/gate/internal/store"
	"github.com/gate/gate/gate"
)

// specification is the OpenAPI document with every object closed, so that an undescribed field fails too.
type specification struct {
	root       object
	operations map[string]string // JSON pointers by ServeMux pattern
	mux        *http.ServeMux

	mu       sync.Mutex
	compiler *jsonschema.Compiler
}

var document = sync.OnceValue(func() *specification {
	s := &specification{operations: map[string]string{}, mux: http.NewServeMux(), compiler: jsonschema.NewCompiler()}
	if err := yaml.Unmarshal(openAPI, &s.root); err != nil {
		panic(err)
	}
	closeObjects(s.root)
	for path, item := range s.root["paths"].(object) {
		for method := range item.(object) {
			if method != "parameters" {
				pattern := strings.ToUpper(method) + " " + strings.Replace(path, "{path}", "{path...}", 1)
				if path == "/" {
					pattern += "{$}"
				}
				s.operations[pattern] = "/paths/" + strings.ReplaceAll(path, "/", "~1") + "/" + method
				s.mux.Handle(pattern, http.NotFoundHandler())
			}
		}
	}
	s.compiler.AssertFormat()
	if err := s.compiler.AddResource("openapi.json", s.root); err != nil {
		panic(err)
	}
	return s
})

func closeObjects(node any) {
	if schema, ok := node.(object); ok {
		if schema["type"] == "object" && schema["properties"] != nil {
			schema["additionalProperties"] = false
		}
		for _, child := range schema {
			closeObjects(child)
		}
	}
}

// at returns the object at a JSON pointer, and where it really is if that holds a reference.
func (s *specification) at(pointer string) (object, string) {
	node := s.root
	for _, key := range strings.Split(pointer, "/")[1:] {
		node, _ = node[strings.ReplaceAll(key, "~1", "/")].(object)
	}
	if reference, ok := node["$ref"].(string); ok {
		return s.at(strings.TrimPrefix(reference, "#"))
	}
	return node, pointer
}

func (s *specification) validate(holder string, data []byte) error {
	return s.validateSchema(holder+"/content/application~1json/schema", data)
}

func (s *specification) validateSchema(pointer string, data []byte) error {
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	schema, err := s.compiler.Compile("openapi.json" + (&url.URL{Fragment: pointer}).String())
	if err != nil {
		return err
	}
	return schema.Validate(value)
}

func (s *specification) check(request *http.Request, sent any, a *answer) error {
	_, pattern := s.mux.Handler(request)
	operation, pointer := s.operations[pattern], "/components/responses/Error"
	if a.status < 400 {
		pointer = operation + "/responses/" + strconv.Itoa(a.status)
	}
	response, pointer := s.at(pointer)
	mediaType, _, _ := mime.ParseMediaType(a.header.Get("Content-Type"))
	content, _ := response["content"].(object)
	switch {
	case response == nil:
		return fmt.Errorf("status %d is not described", a.status)
	case (a.status == 429 || a.status == 503) && a.header.Get("Retry-After") == "":
		return fmt.Errorf("status %d has no Retry-After", a.status)
	case a.id() == "":
		return fmt.Errorf("status %d has no X-Request-Id", a.status)
	case content[mediaType] == nil && (content != nil || len(a.body) > 0):
		return fmt.Errorf("%q is not described", mediaType)
	case mediaType != "application/json":
		return nil
	}
	if accepted, ok := sent.(object); ok && a.status < 400 {
		data, _ := json.Marshal(accepted)
		_, holder := s.at(operation + "/requestBody")
		if err := s.validate(holder, data); err != nil {
			return err
		}
	}
	return s.validate(pointer, a.body)
}

func TestOpenAPIListsTheRoutes(t *testing.T) {
	served, described := map[string]string{}, map[string]string{}
	for _, r := range new(Server).routes() {
		served[r.method+" "+r.path] = fmt.Sprint(r.action, " public=", r.class == service.Public, " admin=", r.class == service.Admins)
	}
	for pattern, pointer := range document().operations {
		operation, _ := document().at(pointer)
		described[pattern] = fmt.Sprint(operation["operationId"], " public=", operation["security"] != nil,
			" admin=", slices.Contains(operation["tags"].([]any), "admin"))
	}
	if diff := cmp.Diff(served, described); diff != "" {
		t.Errorf("-served +described\n%s", diff)
	}
}

// Responses show only the fields that a test happens to fill; this covers the rest.
func TestOpenAPIListsTheFields(t *testing.T) {
	for name, value := range map[string]any{
		"RunRequest": api.Request{}, "Result": gate.Result{}, "Run": gate.Run{}, "Finding": gate.Finding{},
		"Run/properties/limit": gate.LimitHit{}, "Run/properties/exception": gate.Exception{}, "Run/properties/usage": gate.Usage{},
		"Run/properties/files/items": gate.ProducedFile{}, "HistoryEntry": gate.HistoryEntry{},
		"Status": service.Status{}, "LiveRun": service.LiveRun{}, "Outcome": store.Outcome{},
	} {
		var fields []string
		for _, field := range reflect.VisibleFields(reflect.TypeOf(value)) {
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" {
				fields = append(fields, key)
			}
		}
		slices.Sort(fields)
		properties, _ := document().at("/components/schemas/" + name + "/properties")
		if diff := cmp.Diff(fields, slices.Sorted(maps.Keys(properties))); diff != "" {
			t.Errorf("%s: -in Go +described\n%s", name, diff)
		}
	}
}

// The harness validates each exchange; this test makes sure that every operation has a successful one.
func TestEveryOperationAnswersAsDescribed(t *testing.T) {
	s := startSite(t)
	ada := s.user("ada")
	repl := ada.repl()
	ada.post("/v1/check", "import subprocess").want(200)
	ada.do("POST", "/v1/run", object{"code": "x", "args": []string{"a"}, "stdin": "", "inputs": object{"x": 1}, "limits": object{"timeout": "60s"}}).want(200)
	ada.post(repl+"/run", "open('made', 'w').write('x')\n1 / 0").want(200)
	running := ada.later("/v1/run", sleeper)
	s.admin.do("POST", "/v1/admin/runs/"+s.awaitRuns(1, 0)[0].ID+"/kill", nil).want(200)
	s.admin.do("GET", "/v1/admin/runs/"+running().want(200).id(), nil)
	s.admin.do("GET", "/v1/admin/runs", nil)
	toolCall, _ := ada.callTool()
	ada.do("POST", toolCall, object{"value": 1}).want(204)
	ada.do("PUT", "/v1/files/a", "x").want(201)
	ada.run(overwriteAndStop).want(200)
	for _, request := range []string{
		"GET /v1/history", "GET /v1/history/latest/diff", "POST /v1/history/latest/apply", "POST /v1/history/latest/undo",
		"GET /v1/usage", "GET /v1/repls", "POST " + repl + "/interrupt", "POST " + repl + "/reset", "DELETE " + repl,
		"GET /v1/files", "GET /v1/files/a", "DELETE /v1/files/a", "GET /healthz", "GET /openapi.json", "GET /",
	} {
		method, path, _ := strings.Cut(request, " ")
		ada.do(method, path, nil)
	}
	for _, path := range []string{"users/ada/kill", "users/ada/resume", "kill", "resume"} {
		s.admin.do("POST", "/v1/admin/"+path, nil)
	}
	counted := s.admin.do("GET", "/metrics", nil).body
	for _, r := range new(Server).routes() {
		if !regexp.MustCompile(`gate_requests_total\{action="` + r.action + `",code="2`).Match(counted) {
			t.Errorf("%s %s never succeeded", r.method, r.path)
		}
	}
}
