// Package link connects replicas. Each makes a key as it starts and publishes the public half in the database,
// and both ends of a connection check the other's against that, so there is no secret to configure or to leak.
package link

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"
)

const (
	// QuestionPath is where a replica answers [Link.Ask].
	QuestionPath = "/link/question"

	dialTimeout = 3 * time.Second
)

var errStranger = errors.New("the key is not that of a replica")

// Link is one replica's end.
type Link struct {
	// Listener accepts only replicas.
	net.Listener
	// Key is the public key by which the others know this replica.
	Key []byte

	transport *http.Transport
}

// Peer is another replica's end.
type Peer struct {
	Address string
	Key     []byte
}

// Listen opens the address to those whose key is known.
func Listen(address string, known func(key []byte) bool) (*Link, error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	certificate, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, public, private)
	if err != nil {
		return nil, err
	}
	own := tls.Certificate{Certificate: [][]byte{certificate}, PrivateKey: private}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	return &Link{Listener: tls.NewListener(listener, pinned(own, known)), Key: public, transport: &http.Transport{
		DialTLSContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			peer := ctx.Value(peerKey{}).(Peer)
			config := pinned(own, func(key []byte) bool { return bytes.Equal(key, peer.Key) })
			return (&tls.Dialer{NetDialer: &net.Dialer{Timeout: dialTimeout}, Config: config}).DialContext(ctx, network, peer.Address)
		},
		IdleConnTimeout: 30 * time.Second, MaxIdleConnsPerHost: 16, DisableCompression: true,
	}}, nil
}

// pinned trusts a key in place of a chain of certificates. The handshake proves that the other end holds it.
func pinned(own tls.Certificate, trusted func(key []byte) bool) *tls.Config {
	return &tls.Config{
		MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{own}, ClientAuth: tls.RequireAnyClientCert, InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			if key, ok := state.PeerCertificates[0].PublicKey.(ed25519.PublicKey); !ok || !trusted(key) {
				return errStranger
			}
			return nil
		},
	}
}

type peerKey struct{}

type route struct {
	link *Link
	peer Peer
}

// To returns a transport that takes any request to the peer, whatever its URL's host.
func (l *Link) To(peer Peer) http.RoundTripper { return route{l, peer} }

// RoundTrip names the host by its key, so that a connection is reused only for the peer that it was checked against.
func (r route) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(context.WithValue(request.Context(), peerKey{}, r.peer))
	request.URL.Scheme, request.URL.Host = "https", hex.EncodeToString(r.peer.Key)
	return r.link.transport.RoundTrip(request)
}

// Ask sends a question and decodes the answer, both as JSON.
func (l *Link) Ask(ctx context.Context, peer Peer, question, answer any) error {
	body, err := json.Marshal(question)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, QuestionPath, bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := l.To(peer).RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("it answered %s", response.Status)
	}
	return json.NewDecoder(response.Body).Decode(answer)
}
