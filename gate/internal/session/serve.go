package session

import (
	"context"
	"syscall"
	"time"

	"github.com/gate/gate/gate/internal/driver"
	"github.com/gate/gate/runner"
)

const usageInterval = 200 * time.Millisecond

// conversation is what passes between the driver and the supervisor during one step.
type conversation struct {
	process *runner.Process
	link    *driver.Link
	step    Step

	warnings chan runner.Advice
	imports  lateImports
	tools    *toolCalls
	report   Report

	pastPrelude    bool
	preludeFailure string
}

// serve attends to the driver and the caller until the interpreter ends, or until the driver says that a REPL's
// step is done, in which case it returns that message unanswered.
func (c *conversation) serve(ctx context.Context) *driver.Message {
	c.tools = newToolCalls(ctx, c.step.Tools, c.process)
	defer func() {
		c.report.ToolUses = c.tools.finish()
		for len(c.warnings) > 0 {
			c.passWarning(<-c.warnings)
		}
	}()
	var measure <-chan time.Time
	if c.step.Usage != nil {
		measure = time.Tick(usageInterval)
	}
	signals := c.step.Signals
	for {
		select {
		case <-c.process.Done():
			return nil
		case message := <-c.link.Messages():
			if message.Kind == driver.Done && c.step.Job.Step && !c.step.Job.Exit {
				return message
			}
			c.answer(ctx, message)
		case <-measure:
			c.step.Usage(c.process.Usage())
		case warning := <-c.warnings:
			if warning.Flag != runner.LimitTimeout.Flag() { // which, unlike memory, is sure to bring a last call
				c.process.Signal(driver.NearLimit)
			}
			c.passWarning(warning)
		case signal, open := <-signals:
			if number, ok := signal.(syscall.Signal); ok {
				c.process.Signal(number)
			} else if !open {
				signals = nil
			}
		}
	}
}

// answer gives each kind of message to its handler. The program can forge any of them.
func (c *conversation) answer(ctx context.Context, message *driver.Message) {
	switch message.Kind {
	case driver.Import:
		c.imports.answer(ctx, message, c.step.Import)
		return
	case driver.Event:
		answerEvent(ctx, message, c.step.Event)
		return
	case driver.Spool:
		go func() { // since it waits for the reader of the output
			spool, _ := c.process.Spool() // without one, the program prints as before
			message.AnswerFile(spool)
		}()
		return
	case driver.Tool:
		c.tools.start(message)
		return
	case driver.NeedJob:
		message.AnswerJob(c.step.Job)
		return
	case driver.Ready:
		c.pastPrelude = true
	case driver.Failed:
		if c.step.Job.Prelude != "" && !c.pastPrelude { // later it could only be the code's pretence
			c.preludeFailure = message.Text(0, maxReportedText)
		}
	default:
		c.report.record(message, &c.step)
	}
	message.Acknowledge()
}

// queueWarning is called by the runner, which must not wait for the caller.
func (c *conversation) queueWarning(warning runner.Advice) {
	select {
	case c.warnings <- warning:
	default:
	}
}

func (c *conversation) passWarning(warning runner.Advice) {
	if c.step.Warning != nil {
		c.step.Warning(warning)
	}
}
