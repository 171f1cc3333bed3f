package mcp

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	callTool = "tools/call"
	// grace is how long calls may go on after the input has ended. A host that wants gate gone sooner sends a signal.
	grace = 10 * time.Second
)

// orderedTransport makes tool calls run in the order in which they were sent. A model often sends
// several steps at once, and the SDK starts a goroutine for each. So nothing is read after a call
// until that call has joined the queue or has been refused, which takes no time to speak of.
type orderedTransport struct {
	sdk.Connection
	lines *lines
	// Once the input has ended, hurry is called if calls outlast the grace, and ended when all are answered.
	hurry   func()
	ended   func(error)
	stopped <-chan struct{}
	pending pending

	mu       sync.Mutex
	arriving jsonrpc.ID
	arrived  chan struct{} // nil unless a call is on its way to the queue
	last     chan struct{} // closed when every queued call is done
}

func (t *orderedTransport) Connect(ctx context.Context) (connection sdk.Connection, err error) {
	t.Connection, err = (&sdk.IOTransport{Reader: t.lines, Writer: t.lines, MaxLineLength: -1}).Connect(ctx)
	return t, err
}

func (t *orderedTransport) Read(ctx context.Context) (jsonrpc.Message, error) {
	t.mu.Lock()
	arrived := t.arrived
	t.mu.Unlock()
	if arrived != nil {
		<-arrived
	}
	message, err := t.Connection.Read(ctx)
	for err != nil && !errors.Is(err, errInputEnded) && !errors.Is(err, io.EOF) && ctx.Err() == nil {
		t.lines.refuse(jsonrpc.CodeInvalidRequest, "not a JSON-RPC message: "+err.Error())
		message, err = t.Connection.Read(ctx)
	}
	if err != nil {
		t.finish(err)
	}
	request, ok := message.(*jsonrpc.Request)
	if ok {
		t.pending.received(request, t.lines.batching.Load())
	}
	if ok && request.Method == callTool && request.IsCall() {
		t.mu.Lock()
		t.arriving, t.arrived = request.ID, make(chan struct{})
		t.mu.Unlock()
	}
	return message, err
}

// finish holds the end of the input back from the SDK, which would drop the answers that are still to come.
func (t *orderedTransport) finish(cause error) {
	defer time.AfterFunc(grace, t.hurry).Stop()
	select {
	case <-t.pending.done():
	case <-t.stopped:
	}
	t.ended(cause)
}

func (t *orderedTransport) Write(ctx context.Context, message jsonrpc.Message) error {
	write := func() error { return t.Connection.Write(ctx, message) }
	response, ok := message.(*jsonrpc.Response)
	if !ok {
		return write()
	}
	t.mu.Lock()
	// The SDK refuses a repeated id with a response that has none.
	if response.ID == t.arriving || !response.ID.IsValid() {
		t.markArrived()
	}
	t.mu.Unlock()
	return t.pending.answer(response.ID, write)
}

func (t *orderedTransport) Close() error {
	t.mu.Lock()
	t.markArrived()
	t.mu.Unlock()
	return t.Connection.Close()
}

func (t *orderedTransport) markArrived() {
	if t.arrived != nil {
		close(t.arrived)
		t.arrived = nil
	}
}

// takeTurns is the middleware that holds the queue.
func (t *orderedTransport) takeTurns(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		if method != callTool {
			return next(ctx, method, request)
		}
		done := make(chan struct{})
		defer close(done)
		t.mu.Lock()
		previous := t.last
		t.last = done
		t.markArrived()
		t.mu.Unlock()
		if previous != nil {
			<-previous
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		return next(ctx, method, request)
	}
}
