package httpapi

import (
	_ "embed"
	"io"
	"net/http"
	"path"
	"strconv"
	"strings"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.yaml.in/yaml/v3"

	"github.com/gate/gate/cmd/gate/internal/api"
	"github.com/gate/gate/cmd/gate/internal/httpapi/dashboard"
	"github.com/gate/gate/cmd/gate/internal/service"
)

//go:embed openapi.yaml
var openAPI []byte

type (
	call = service.Call
	// handler may add to the header of its reply.
	handler func(*call, http.Header, *http.Request) (reply, error)
)

type route struct {
	method, path string
	action       string // the operation's name in the OpenAPI document, the audit log and the metrics
	class        service.Class
	handle       handler
}

func (s *Server) routes() []route {
	return []route{
		{"POST", "/v1/check", "check", service.Checks, ok((*call).Check)},
		{"POST", "/v1/run", "run", service.Runs, ok((*call).Run)},
		{"POST", "/v1/runs/{id}/tool-calls/{number}", "answer_tool_call", service.Answers, answerToolCall},
		{"GET", "/v1/usage", "get_usage", service.Others, ok((*call).Usage)},

		{"POST", "/v1/repls", "create_repl", service.Others, openREPL},
		{"GET", "/v1/repls", "list_repls", service.Others, ok((*call).ListREPLs)},
		{"POST", "/v1/repls/{id}/run", "step", service.Steps, ok((*call).Step)},
		{"POST", "/v1/repls/{id}/interrupt", "interrupt_repl", service.Others, noContent((*call).InterruptREPL)},
		{"POST", "/v1/repls/{id}/reset", "reset_repl", service.Others, noContent((*call).ResetREPL)},
		{"DELETE", "/v1/repls/{id}", "close_repl", service.Others, noContent((*call).CloseREPL)},

		{"GET", "/v1/files", "list_files", service.Others, listFiles},
		{"GET", "/v1/files/{path...}", "get_file", service.Others, getFile},
		{"PUT", "/v1/files/{path...}", "put_file", service.Others, putFile},
		{"DELETE", "/v1/files/{path...}", "delete_file", service.Others, noContent((*call).DeleteFile)},

		{"GET", "/v1/history", "list_history", service.Others, ok((*call).ListHistory)},
		{"GET", "/v1/history/{id}/diff", "get_diff", service.Others, ok((*call).Diff)},
		{"POST", "/v1/history/{id}/undo", "undo", service.Others, ok((*call).Undo)},
		{"POST", "/v1/history/{id}/apply", "apply", service.Others, ok((*call).Apply)},

		{"GET", "/v1/admin/status", "get_status", service.Admins, getStatus},
		{"GET", "/v1/admin/runs", "list_runs", service.Admins, listRuns},
		{"GET", "/v1/admin/runs/{id}", "get_run", service.Admins, ok((*call).GetOutcome)},
		{"POST", "/v1/admin/runs/{id}/kill", "kill_run", service.Admins, ok((*call).KillRun)},
		{"POST", "/v1/admin/users/{name}/kill", "kill_user", service.Admins, ok((*call).KillUser)},
		{"POST", "/v1/admin/users/{name}/resume", "resume_user", service.Admins, noContent((*call).ResumeUser)},
		{"POST", "/v1/admin/kill", "kill_all", service.Admins, ok((*call).KillAll)},
		{"POST", "/v1/admin/resume", "resume_all", service.Admins, noContent((*call).ResumeAll)},

		{"GET", "/metrics", "get_metrics", service.Monitors, page(s.serveMetrics)},
		{"GET", "/healthz", "get_health", service.Public, ok((*call).Health)},
		{"GET", "/openapi.json", "get_openapi", service.Public, ok(getOpenAPI)},
		{"GET", "/{$}", "get_dashboard", service.Public, page(dashboard.Serve)},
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
		mux.Handle(pattern, s.refuse(api.MethodNotAllowed.Errorf("this route takes %s", strings.Join(allowed, ", ")), allowed...))
	}
	mux.Handle("/", s.refuse(api.NotFound.Errorf("there is no such route; /openapi.json lists them")))
	unclean := s.refuse(api.BadRequest.Errorf("the path has empty, . or .. parts"))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if path.Clean("/"+r.URL.Path) != r.URL.Path {
			unclean(w, r)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

func (s *Server) refuse(reason error, allowed ...string) http.HandlerFunc {
	return s.serve(route{action: "unknown", class: service.Public, handle: func(_ *call, header http.Header, _ *http.Request) (reply, error) {
		if allowed != nil {
			header.Set("Allow", strings.Join(allowed, ", "))
		}
		return reply{}, reason
	}})
}

func ok[T any](operation func(*call) (T, error)) handler {
	return func(c *call, _ http.Header, _ *http.Request) (reply, error) {
		body, err := operation(c)
		return reply{status: http.StatusOK, body: body}, err
	}
}

func noContent(operation func(*call) error) handler {
	return func(c *call, _ http.Header, _ *http.Request) (reply, error) {
		return reply{status: http.StatusNoContent}, operation(c)
	}
}

func page(send http.HandlerFunc) handler {
	return func(*call, http.Header, *http.Request) (reply, error) { return reply{send: send}, nil }
}

func openREPL(c *call, header http.Header, _ *http.Request) (reply, error) {
	info, err := c.OpenREPL()
	if err == nil {
		header.Set("Location", "/v1/repls/"+info.ID)
	}
	return reply{status: http.StatusCreated, body: info}, err
}

func listFiles(c *call, header http.Header, request *http.Request) (reply, error) {
	c.Target = request.URL.Query().Get("folder")
	return ok((*call).ListFiles)(c, header, request)
}

func getFile(c *call, header http.Header, _ *http.Request) (reply, error) {
	file, entry, err := c.GetFile()
	return reply{status: http.StatusOK, send: func(w http.ResponseWriter, r *http.Request) {
		defer file.Close()
		// A page that a program wrote must never render in the dashboard's origin.
		header.Set("Content-Type", "application/octet-stream")
		header.Set("Content-Disposition", "attachment")
		header.Set("Content-Length", strconv.FormatInt(entry.Size, 10))
		w.WriteHeader(http.StatusOK)
		if r.Method != http.MethodHead {
			_, _ = io.CopyN(w, file, entry.Size) // the client notices a short body by its length
		}
	}}, err
}

func putFile(c *call, _ http.Header, request *http.Request) (reply, error) {
	if request.Header.Get("Content-Range") != "" {
		return reply{}, api.BadRequest.Errorf("an upload cannot be resumed; send the whole file")
	}
	entry, created, err := c.PutFile()
	if created {
		return reply{status: http.StatusCreated, body: entry}, err
	}
	return reply{status: http.StatusOK, body: entry}, err
}

func (s *Server) serveMetrics(w http.ResponseWriter, r *http.Request) {
	promhttp.HandlerFor(s.Service.Metrics(), promhttp.HandlerOpts{}).ServeHTTP(w, r)
}

func getOpenAPI(*call) (document any, err error) {
	err = yaml.Unmarshal(openAPI, &document)
	return document, err
}
