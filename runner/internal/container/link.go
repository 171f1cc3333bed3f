//go:build linux && (amd64 || arm64)

package container

import (
	"bufio"
	"encoding/gob"
	"io"
	"math"
	"sync"
	"time"

	"github.com/hashicorp/yamux"
)

// maxMessage bounds what the host takes from a container at once, since the program may have taken that over.
const maxMessage = 16 << 20

// Link carries any number of streams over a pair of pipes. Only the host opens them.
type Link struct {
	session *yamux.Session
	inside  bool
}

type pipes struct {
	io.ReadCloser
	io.WriteCloser
}

func (p pipes) Close() error {
	_ = p.WriteCloser.Close()
	// An engine whose output is not read could wait for ever, or die before it has removed the container.
	go func() {
		_, _ = io.Copy(io.Discard, p.ReadCloser)
		_ = p.ReadCloser.Close()
	}()
	return nil
}

func newLink(in io.ReadCloser, out io.WriteCloser, inside bool) *Link {
	config := yamux.DefaultConfig()
	// Either side may be slow to start, or be stopped. The callers keep the clocks.
	config.EnableKeepAlive, config.StreamOpenTimeout, config.StreamCloseTimeout = false, 0, 0
	config.ConnectionWriteTimeout, config.LogOutput = 365*24*time.Hour, io.Discard
	open := yamux.Client
	if inside {
		open = yamux.Server
	}
	session, _ := open(pipes{in, out}, config) // it fails only for a bad configuration
	return &Link{session, inside}
}

// close does not wait, since the reader ends only when the other side does.
func (l *Link) close() { go l.session.Close() }

// Open starts a stream with a message.
func (l *Link) Open(first any) (*Stream, error) {
	raw, err := l.session.OpenStream()
	if err != nil {
		return nil, err
	}
	s := l.newStream(raw)
	return s, s.Send(first)
}

// Accept waits for a stream. It fails once the link has ended.
func (l *Link) Accept() (*Stream, error) {
	raw, err := l.session.AcceptStream()
	if err != nil {
		return nil, err
	}
	return l.newStream(raw), nil
}

// A Stream carries messages, and after them plain bytes. Closing it ends only the sending.
type Stream struct {
	io.WriteCloser
	source  io.LimitedReader
	reader  *bufio.Reader
	decoder *gob.Decoder
	most    int64

	sending sync.Mutex
	encoder *gob.Encoder
}

func (l *Link) newStream(raw *yamux.Stream) *Stream {
	s := &Stream{WriteCloser: raw, source: io.LimitedReader{R: raw}, most: maxMessage, encoder: gob.NewEncoder(raw)}
	if l.inside {
		s.most = math.MaxInt64
	}
	s.reader = bufio.NewReader(&s.source)
	s.decoder = gob.NewDecoder(s.reader)
	return s
}

// Send may be called from several goroutines.
func (s *Stream) Send(message any) error {
	s.sending.Lock()
	defer s.sending.Unlock()
	return s.encoder.Encode(message)
}

// Receive reads the next message into a zero value.
func (s *Stream) Receive(message any) error {
	s.source.N = s.most
	return s.decoder.Decode(message)
}

func (s *Stream) Read(buffer []byte) (int, error) {
	s.source.N = math.MaxInt64
	return s.reader.Read(buffer)
}
