package httpapi

import (
	"encoding/json"
	"net/http"
	"strconv"
	"sync"

	"github.com/gate/gate/cmd/gate/internal/api"
)

// stream answers a run that has tools or is streamed: a line of JSON for each event, and then the result.
// It starts with its first line, so that a refusal before then keeps its status.
type stream struct {
	writer *pacedWriter

	mutex          sync.Mutex
	started, ended bool
}

func (s *stream) send(event api.Event) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !s.ended {
		s.writeLine(event)
	}
}

// end writes the answer as the last line, or else reports that it is to be an ordinary response.
func (s *stream) end(answer reply, wanted bool) (written bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.ended = true
	if wanted && answer.status == http.StatusOK {
		s.writeLine(map[string]any{"result": answer.body})
	} else if s.started {
		s.writeLine(answer.body)
	}
	return s.started
}

// writeLine fails only when the client has gone or is too slow, and that cancels the run.
func (s *stream) writeLine(line any) {
	if !s.started {
		s.started = true
		s.writer.Header().Set("Content-Type", "application/x-ndjson")
		s.writer.Header().Set("X-Accel-Buffering", "no") // for nginx
	}
	s.writer.renew()
	_ = json.NewEncoder(s.writer).Encode(line)
	_ = s.writer.control.Flush()
}

func answerToolCall(c *call, _ http.Header, request *http.Request) (reply, error) {
	number, _ := strconv.Atoi(request.PathValue("number")) // no call has the number 0
	return reply{status: http.StatusNoContent}, c.AnswerToolCall(number)
}
