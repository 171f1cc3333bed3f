package session

import (
	"context"
	"strings"

	"github.com/gate/gate/gate/internal/driver"
	"github.com/gate/gate/gate/internal/judge"
)

// answerEvent has an act of the program judged. The program waits meanwhile, with its clock running, which is
// what bounds this work.
func answerEvent(ctx context.Context, message *driver.Message, rule func(context.Context, judge.Event) error) {
	text := func(i int) string { return strings.ToValidUTF8(message.Text(i, maxReportedText), "\uFFFD") }
	err := rule(ctx, judge.Event{
		Kind: judge.EventKind(text(0)), Source: message.Bytes(1), Bindings: message.Bytes(2),
		Path: text(3), Line: max(message.Number(4), 1), SourceLine: text(5),
	})
	if err != nil {
		message.Refuse(err.Error())
	} else {
		message.Acknowledge()
	}
}
