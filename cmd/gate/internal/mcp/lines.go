package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/gate/gate/cmd/gate/internal/textfile"
)

// maxMessage leaves room for a source at the analysis limit, escaped as JSON.
const maxMessage = 128 << 20

var errInputEnded = errors.New("reading a message")

// lines stands between the client and the SDK, whose decoder cannot go on after text that is not JSON.
// It answers such a line itself, so that one slip does not cost the interpreter's state.
type lines struct {
	in     *bufio.Scanner
	unread bytes.Buffer
	// batching is set once the client has sent a batch, as only revision 2025-03-26 allows.
	batching atomic.Bool

	writing sync.Mutex
	out     io.Writer
}

func newLines(in io.Reader, out io.Writer) *lines {
	scanner := bufio.NewScanner(textfile.NewReader(in))
	scanner.Buffer(nil, maxMessage)
	return &lines{in: scanner, out: out}
}

// Read gives only lines of JSON. Its errors wrap errInputEnded.
func (l *lines) Read(p []byte) (int, error) {
	for l.unread.Len() == 0 {
		if !l.in.Scan() {
			err := cmp.Or(l.in.Err(), io.EOF)
			if errors.Is(err, bufio.ErrTooLong) {
				err = fmt.Errorf("it is longer than the limit of %d MiB", maxMessage>>20)
			}
			return 0, fmt.Errorf("%w: %w", errInputEnded, err)
		}
		if line := bytes.TrimSpace(l.in.Bytes()); json.Valid(line) {
			l.unread.Write(line)
			if line[0] == '[' && bytes.Contains(line, []byte(`"method"`)) {
				l.batching.Store(true)
			}
			l.unread.WriteByte('\n')
		} else if len(line) > 0 {
			l.refuse(jsonrpc.CodeParseError, "expected one JSON-RPC message on each line, and this one is not JSON")
		}
	}
	return l.unread.Read(p)
}

// Write takes one whole message.
func (l *lines) Write(message []byte) (int, error) {
	l.writing.Lock()
	defer l.writing.Unlock()
	return l.out.Write(message)
}

func (*lines) Close() error { return nil }

// refuse answers a line that has no usable id, and so gives none: the protocol does not allow null.
// A client that can no longer hear it ends the input too.
func (l *lines) refuse(code int64, message string) {
	_ = json.NewEncoder(l).Encode(map[string]any{"jsonrpc": "2.0", "error": jsonrpc.Error{Code: code, Message: message}})
}
