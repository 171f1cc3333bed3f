package rpc_test

import (
	"encoding/pem"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/gate/gate/cmd/gate/internal/gatetest"
	"github.com/gate/gate/runner/networktest"
)

func TestNamedHosts(t *testing.T) {
	python := os.Getenv("GATE_TEST_DATA_PYTHON")
	if python == "" {
		t.Skip("GATE_TEST_DATA_PYTHON names no interpreter with requests and httpx")
	}
	gatetest.Binary(t) // while the go command still has its network
	networktest.Isolate(t)
	peer := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.URL.Path[1:])
		_, _ = w.Write(make([]byte, size))
	}))
	defer peer.Close()
	certificate := filepath.Join(t.TempDir(), "peer.crt")
	if err := os.WriteFile(certificate, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: peer.Certificate().Raw}), 0o644); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PEER_CERTIFICATE", certificate)
	t.Setenv("PEER_PORT", strconv.Itoa(peer.Listener.Addr().(*net.TCPAddr).Port))
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	unittest(t, python, "named_hosts")
}
