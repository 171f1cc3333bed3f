package link

import (
	"bytes"
	"crypto/tls"
	"io"
	"log"
	"net/http"
	"testing"
)

func TestOnlyKnownKeysGetThrough(t *testing.T) {
	listen := func(known func([]byte) bool) *Link {
		l, err := Listen("127.0.0.1:0", known)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { l.Close() })
		return l
	}
	friend, stranger := listen(nil), listen(nil)
	server := listen(func(key []byte) bool { return bytes.Equal(key, friend.Key) })
	echo := &http.Server{ErrorLog: log.New(io.Discard, "", 0), Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })}
	go func() { _ = echo.Serve(server) }()
	defer echo.Close()

	address, answer := server.Addr().String(), ""
	if err := friend.Ask(t.Context(), Peer{address, server.Key}, "hello", &answer); err != nil || answer != "hello" {
		t.Fatalf("a known replica gets %q, %v", answer, err)
	}
	if stranger.Ask(t.Context(), Peer{address, server.Key}, "hello", &answer) == nil {
		t.Error("an unknown key was answered")
	}
	if friend.Ask(t.Context(), Peer{address, stranger.Key}, "hello", &answer) == nil {
		t.Error("a question went to another key than the one expected at that address")
	}
	keyless := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	if response, err := keyless.Get("https://" + address); err == nil {
		response.Body.Close()
		t.Error("a client without a key was answered")
	}
}
