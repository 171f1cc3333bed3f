package service

import (
	"github.com/gate/gate/cmd/gate/internal/api"
	"github.com/gate/gate/gate"
)

// Live says whether the call is a run or a step whose caller listens to events.
func (c *Call) Live() bool { return c.live }

// connect returns the request as the gate takes it, with its tools and its output joined to the caller.
func (c *Call) connect(request api.Request) gate.Request {
	c.live = request.Live()
	return c.service.toolCalls.Connect(request, c.account.name, c.id, c.Send)
}

// AnswerToolCall gives the target run, which must be the caller's own, the result of a tool.
func (c *Call) AnswerToolCall(number int) error {
	answer, err := decodeBody[api.ToolAnswer](c)
	if err != nil {
		return err
	}
	return c.service.toolCalls.Answer(c.account.name, c.Target, number, answer)
}
