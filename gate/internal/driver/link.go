package driver

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// MaxSize bounds a module's source, a value and a figure.
	MaxSize = 16 << 20

	maxMessage     = MaxSize + 1<<20
	maxFields      = 8
	maxConnections = 8
)

// The kinds of [Message], with their fields.
const (
	Ready     = "ready"     // preloading or the prelude has succeeded
	Failed    = "failed"    // reason: preloading or the prelude failed
	NeedJob   = "job"       // a worker asks for its parent's job
	Import    = "import"    // name, path, source: a module needs a verdict
	Event     = "event"     // kind, source, bindings, file, line, its text: an act needs a verdict
	Changed   = "changed"   // path: a judged module was served although its file has changed
	Value     = "value"     // repr, plain form or nothing, types or nothing
	Exception = "exception" // type, message, line
	Display   = "display"   // form, size, data or nothing
	Tool      = "tool"      // name, plain form of the arguments, types or nothing
	Spool     = "spool"     // the program asks for memory to print into
	Note      = "note"      // text
	Done      = "done"      // exit code: a step has ended, and the answer is the next one
)

// Link is the supervisor's end of a sandbox's channel. It bears any bytes that the program writes
// there, in bounded memory.
type Link struct {
	ctx      context.Context
	stop     context.CancelFunc
	channel  *os.File
	messages chan *Message
	reading  sync.Mutex // one message body at a time
	line     atomic.Int64
	drained  chan struct{}
}

// Listen serves a channel until it ends. The caller must call [Link.Close].
func Listen(channel *os.File) *Link {
	link := &Link{channel: channel, messages: make(chan *Message), drained: make(chan struct{})}
	link.ctx, link.stop = context.WithCancel(context.Background())
	go link.listen()
	return link
}

// Close ends all connections. It leaves the channel open.
func (l *Link) Close() { l.stop() }

// Start sends the first job. If that fails the program has ended, which its runner reports.
func (l *Link) Start(job Job) {
	go l.channel.Write(job.encode()) //nolint:errcheck // see above
}

// Messages yields what the driver sends. Its sender waits until a message is answered.
func (l *Link) Messages() <-chan *Message { return l.messages }

// TakeLine returns the line that the code last said it was on after a signal, or 0, and forgets it.
func (l *Link) TakeLine() int { return int(l.line.Swap(0)) }

// Drain waits until all that an ended program wrote has been read.
func (l *Link) Drain() {
	select {
	case <-l.drained:
	case <-time.After(time.Second): // unanswered messages can hold every connection
	}
}

func (l *Link) listen() {
	defer close(l.drained)
	lines := bufio.NewReader(l.channel)
	slots := make(chan struct{}, maxConnections)
	for {
		line, err := lines.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
		if digits, ok := bytes.CutPrefix(bytes.TrimSpace(line), []byte("line ")); ok {
			number, _ := strconv.ParseUint(string(digits), 10, 31)
			l.line.Store(int64(number))
		} else if string(line) == "connect\n" {
			select {
			case slots <- struct{}{}:
			case <-l.ctx.Done():
				return
			}
			go func() {
				l.converse()
				<-slots
			}()
		}
	}
}

// converse carries one message and its answer over a new connection.
func (l *Link) converse() {
	connection, err := offerConnection(l.channel)
	if err != nil {
		return
	}
	defer connection.Close()
	defer context.AfterFunc(l.ctx, func() { connection.Close() })()
	answer := make(chan []byte, 1)
	if !l.deliver(connection, answer) {
		return
	}
	select {
	case encoded := <-answer:
		_, _ = connection.Write(encoded) // the asker may have ended
	case <-l.ctx.Done():
	}
}

func (l *Link) deliver(connection *os.File, answer chan<- []byte) bool {
	var size uint32
	if binary.Read(connection, binary.LittleEndian, &size) != nil || size > maxMessage {
		return false
	}
	l.reading.Lock()
	defer l.reading.Unlock()
	body := make([]byte, size)
	if _, err := io.ReadFull(connection, body); err != nil {
		return false
	}
	fields := splitFields(body)
	if fields == nil {
		return false
	}
	select {
	case l.messages <- &Message{Kind: string(fields[0]), fields: fields[1:], answer: answer, connection: connection}:
		return true
	case <-l.ctx.Done():
		return false
	}
}

// splitFields returns nil unless body is a few fields, each after its length.
func splitFields(body []byte) (fields [][]byte) {
	for len(body) > 0 {
		if len(body) < 4 || len(fields) == maxFields {
			return nil
		}
		size, rest := binary.LittleEndian.Uint32(body), body[4:]
		if int64(size) > int64(len(rest)) {
			return nil
		}
		fields, body = append(fields, rest[:size]), rest[size:]
	}
	return fields
}

// Message is something that the driver says or asks. Exactly one of its answering methods must be called.
type Message struct {
	Kind       string
	fields     [][]byte
	answer     chan<- []byte
	connection *os.File
}

// Bytes returns a field, or nil if it is missing.
func (m *Message) Bytes(i int) []byte {
	if i >= len(m.fields) {
		return nil
	}
	return m.fields[i]
}

// Text returns at most limit bytes of a field.
func (m *Message) Text(i, limit int) string {
	field := m.Bytes(i)
	return string(field[:min(len(field), limit)])
}

// Number returns a field that holds a count, or 0.
func (m *Message) Number(i int) int {
	number, _ := strconv.ParseUint(m.Text(i, 16), 10, 31)
	return int(number)
}

// Acknowledge answers a message that asks for nothing.
func (m *Message) Acknowledge() { m.answer <- appendValue(nil, nil) }

// Answer answers with texts, numbers and truth values by name.
func (m *Message) Answer(fields map[string]any) { m.answer <- appendValue(nil, dict(fields)) }

// AnswerFile answers [Spool] with a copy of a descriptor. The asker takes a nil file for a refusal.
func (m *Message) AnswerFile(file *os.File) {
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Control(func(descriptor uintptr) { _ = sendDescriptor(m.connection, int(descriptor)) })
	}
	m.Acknowledge()
}

// AnswerJob answers [NeedJob] and [Done].
func (m *Message) AnswerJob(job Job) { m.answer <- job.encode() }

// Approve answers [Import] with the text to execute.
func (m *Message) Approve(source string) { m.answer <- appendValue(nil, dict{"text": source}) }

// Refuse answers [Import] and [Event] with the text of an exception.
func (m *Message) Refuse(reason string) { m.answer <- appendValue(nil, dict{"refusal": reason}) }
