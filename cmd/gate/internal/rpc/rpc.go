// Package rpc serves the Python client over a pair of pipes.
//
// Each message is one line of JSON. A call is {"id", "method", "params"}. Its one reply begins with
// the same id and holds "result", "data" (a file, in base64) or "error" {"code", "message"}. Calls
// run side by side, so replies come in any order. The method "cancel" cancels the call whose id it
// bears and has no reply of its own. Before its reply, a run that has tools or is streamed brings lines
// with its id and an "event", and "tool.answer" answers those that call a tool.
//
// The first call must be "start". The other methods mirror the routes of "gate serve". The end of
// the input cancels every call, which is also how the death of the client is noticed.
package rpc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/gate/gate/cmd/gate/internal/api"
	"github.com/gate/gate/gate"
)

const protocolVersion = 1

type call struct {
	ID     int64           `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
}

type reply struct {
	ID     int64      `json:"id"`
	Result any        `json:"result,omitempty"`
	Data   []byte     `json:"data,omitzero"`
	Error  *api.Error `json:"error,omitempty"`
	Event  *api.Event `json:"event,omitempty"`
}

// Serve answers the calls on in until it ends or ctx does, and returns once every sandbox has gone.
func Serve(ctx context.Context, options gate.Options, in io.Reader, out io.Writer) error {
	ctx, stop := context.WithCancelCause(ctx)
	c := &connection{replies: json.NewEncoder(out), stop: stop}
	calls := make(chan call)
	go c.read(ctx, in, calls)

	err := c.serve(ctx, options, calls)
	stop(nil)
	if cause := context.Cause(ctx); !errors.Is(cause, context.Canceled) && !errors.Is(cause, io.EOF) {
		return errors.Join(err, cause)
	}
	return err
}

type connection struct {
	stop    context.CancelCauseFunc
	cancels sync.Map // call id to context.CancelFunc
	running sync.WaitGroup

	writing sync.Mutex
	replies *json.Encoder
}

func (c *connection) read(ctx context.Context, in io.Reader, calls chan<- call) {
	for decoder := json.NewDecoder(in); ; {
		var next call
		if err := decoder.Decode(&next); err != nil {
			c.stop(fmt.Errorf("reading a call: %w", err))
			return
		}
		select {
		case calls <- next:
		case <-ctx.Done():
			return
		}
	}
}

func (c *connection) serve(ctx context.Context, options gate.Options, calls <-chan call) error {
	var first call
	select {
	case first = <-calls:
	case <-ctx.Done():
		return nil
	}
	s, err := start(ctx, options, first)
	if err != nil {
		return err
	}
	c.answer(first.ID, nil, nil)
	for {
		select {
		case next := <-calls:
			c.dispatch(ctx, s, next)
		case <-ctx.Done():
			// Closing comes first because a step may be deaf to the interrupt that cancels it.
			_ = s.repls.CloseAll() // nobody is left to tell
			c.running.Wait()
			return s.gate.Close()
		}
	}
}

func (c *connection) dispatch(ctx context.Context, s *session, next call) {
	if next.Method == "cancel" {
		if cancel, ok := c.cancels.Load(next.ID); ok {
			cancel.(context.CancelFunc)()
		}
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	c.cancels.Store(next.ID, cancel)
	c.running.Go(func() {
		defer cancel()
		result, err := s.handle(ctx, next, func(event api.Event) { c.write(reply{ID: next.ID, Event: &event}) })
		c.cancels.Delete(next.ID)
		c.answer(next.ID, result, err)
	})
}

func (c *connection) answer(id int64, result any, err error) {
	message := reply{ID: id}
	if err != nil {
		message.Error = new(api.Explain(err))
	} else if data, ok := result.([]byte); ok {
		message.Data = data
	} else {
		message.Result = result
	}
	c.write(message)
}

func (c *connection) write(message reply) {
	c.writing.Lock()
	defer c.writing.Unlock()
	if err := c.replies.Encode(message); err != nil {
		c.stop(fmt.Errorf("writing a reply: %w", err))
	}
}
