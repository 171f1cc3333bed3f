package mcp

import (
	"encoding/json"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// pending tracks the requests that have yet to be answered. The zero value is ready.
type pending struct {
	mu       sync.Mutex
	requests map[jsonrpc.ID]*waiting
	// drained is closed when the last of them is done.
	drained chan struct{}
}

type waiting struct {
	// inBatch says that the answers to other requests may wait for this one's, so that it has to be written.
	inBatch, cancelled bool
}

// received notes a request, or the cancellation of one.
func (p *pending) received(request *jsonrpc.Request, inBatch bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if request.Method == "notifications/cancelled" {
		var params struct {
			RequestID any `json:"requestId"`
		}
		_ = json.Unmarshal(request.Params, &params) // a malformed cancellation is ignored
		if id, err := jsonrpc.MakeID(params.RequestID); err == nil && p.requests[id] != nil {
			p.requests[id].cancelled = true
		}
	}
	if !request.IsCall() || p.requests[request.ID] != nil {
		return
	}
	if len(p.requests) == 0 {
		p.requests, p.drained = map[jsonrpc.ID]*waiting{}, make(chan struct{})
	}
	p.requests[request.ID] = &waiting{inBatch: inBatch}
}

// answer calls write unless the client has cancelled the request.
func (p *pending) answer(id jsonrpc.ID, write func() error) error {
	p.mu.Lock()
	request := p.requests[id]
	if delete(p.requests, id); request != nil && len(p.requests) == 0 {
		defer close(p.drained)
	}
	p.mu.Unlock()
	if request != nil && request.cancelled && !request.inBatch {
		return nil
	}
	return write()
}

// done returns a channel that is closed once the requests that have come so far are answered.
func (p *pending) done() <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.drained == nil {
		p.drained = make(chan struct{})
		close(p.drained)
	}
	return p.drained
}
