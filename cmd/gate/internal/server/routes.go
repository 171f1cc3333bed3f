package server

import (
	_ "embed"
	"net/http"
	"path"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gate/gate/cmd/gate/internal/server/dashboard"
)

//go:embed openapi.yaml
var openAPI []byte

// access says whose tokens open a route.
type access int

const (
	anyone   access = iota // no token is needed
	users                  // users and admins
	admins                 // admins
	monitors               // admins and metrics tokens
)

type route struct {
	method, path string
	action       string // the operation's name in the OpenAPI document, the audit log and the metrics
	access       access
	handle       func(*call) (*reply, error)
}

func (s *Server) routes() []route {
	return []route{
		{http.MethodPost, "/v1/check", "check", users, s.check},
		{http.MethodPost, "/v1/run", "run", users, s.run},
		{http.MethodGet, "/v1/usage", "get_usage", users, s.getUsage},

		{http.MethodPost, "/v1/repls", "create_repl", users, s.createREPL},
		{http.MethodGet, "/v1/repls", "list_repls", users, s.listREPLs},
		{http.MethodPost, "/v1/repls/{id}/run", "step", users, s.step},
		{http.MethodPost, "/v1/repls/{id}/interrupt", "interrupt_repl", users, s.interruptREPL},
		{http.MethodPost, "/v1/repls/{id}/reset", "reset_repl", users, s.resetREPL},
		{http.MethodDelete, "/v1/repls/{id}", "close_repl", users, s.closeREPL},

		{http.MethodGet, "/v1/files", "list_files", users, s.listFiles},
		{http.MethodGet, "/v1/files/{path...}", "get_file", users, s.getFile},
		{http.MethodPut, "/v1/files/{path...}", "put_file", users, s.putFile},
		{http.MethodDelete, "/v1/files/{path...}", "delete_file", users, s.deleteFile},

		{http.MethodGet, "/v1/admin/status", "get_status", admins, s.getStatus},
		{http.MethodPost, "/v1/admin/runs/{id}/kill", "kill_run", admins, s.killRun},
		{http.MethodPost, "/v1/admin/users/{name}/kill", "kill_user", admins, s.killUser},
		{http.MethodPost, "/v1/admin/users/{name}/resume", "resume_user", admins, s.resumeUser},
		{http.MethodPost, "/v1/admin/kill", "kill_all", admins, s.killAll},
		{http.MethodPost, "/v1/admin/resume", "resume_all", admins, s.resumeAll},

		{http.MethodGet, "/metrics", "get_metrics", monitors, s.getMetrics},
		{http.MethodGet, "/healthz", "get_health", anyone, s.getHealth},
		{http.MethodGet, "/openapi.json", "get_openapi", anyone, getOpenAPI},
		{http.MethodGet, "/{$}", "get_dashboard", anyone, getDashboard},
	}
}

// handler adds JSON forms of the refusals that ServeMux would send as text or as redirects.
func (s *Server) handler() http.Handler {
	mux := http.NewServeMux()
	methods := map[string][]string{}
	for _, r := range s.routes() {
		mux.Handle(r.method+" "+r.path, s.serve(r))
		methods[r.path] = append(methods[r.path], r.method)
	}
	for pattern, allowed := range methods {
		mux.Handle(pattern, s.refuseWith(func(c *call) error {
			list := strings.Join(allowed, ", ")
			c.writer.Header().Set("Allow", list)
			return refuse(http.StatusMethodNotAllowed, "method_not_allowed", "this route takes %s", list)
		}))
	}
	mux.Handle("/", s.refuseWith(func(*call) error { return notFound("there is no such route; /openapi.json lists them") }))
	unclean := s.refuseWith(func(*call) error { return badRequest("the path has empty, . or .. parts") })
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if path.Clean("/"+r.URL.Path) != r.URL.Path {
			unclean.ServeHTTP(w, r)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

func (s *Server) refuseWith(reason func(*call) error) http.Handler {
	return s.serve(route{action: "unknown", handle: func(c *call) (*reply, error) {
		// The answer is the same without a token, but the log should say whose request it was.
		_ = s.authenticate(c)
		return nil, reason(c)
	}})
}

func (s *Server) getHealth(*call) (*reply, error) {
	mode := s.board.mode()
	if mode == modeDraining {
		return nil, errDraining()
	}
	return ok(map[string]string{"status": mode}), nil
}

func getOpenAPI(*call) (*reply, error) {
	var document any
	if err := yaml.Unmarshal(openAPI, &document); err != nil {
		return nil, err
	}
	return ok(document), nil
}

func getDashboard(*call) (*reply, error) { return &reply{send: dashboard.Serve}, nil }
