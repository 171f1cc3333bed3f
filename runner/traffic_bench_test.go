//go:build linux && (amd64 || arm64)

package runner_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gate/gate/runner"
)

// BenchmarkDownload reports the speed of a download from a named host as a share of a direct one's: the median over pairs.
func BenchmarkDownload(b *testing.B) {
	const mebibytes = 512
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", strconv.Itoa(mebibytes<<20))
		for block, left := make([]byte, 1<<20), mebibytes; left > 0; left-- {
			_, _ = w.Write(block)
		}
	}))
	defer server.Close()
	python, err := findPython()
	must(err)
	spec := runner.Spec{Python: python, Args: []string{"-c", fmt.Sprintf(`
import time, urllib.request
began = time.perf_counter()
with urllib.request.urlopen(%q) as body:
    assert sum(map(len, iter(lambda: body.read(1 << 20), b""))) == %d << 20
print(time.perf_counter() - began)`, server.URL, mebibytes)}}
	spec.Hosts, err = runner.ParseHosts([]string{server.Listener.Addr().String()})
	must(err)
	seconds := func(output []byte, err error) float64 {
		must(err)
		value, err := strconv.ParseFloat(strings.TrimSpace(string(output)), 64)
		must(err)
		return value
	}
	var shares []float64
	for b.Loop() {
		p, err := runner.Start(b.Context(), spec)
		must(err)
		must(p.Begin(runner.Step{}))
		result, err := p.Wait()
		must(err)
		p.Close()
		shares = append(shares, seconds(exec.Command(python.Executable, spec.Args...).Output())/seconds(result.Stdout, nil))
	}
	slices.Sort(shares)
	b.ReportMetric(shares[len(shares)/2], "of-direct")
}
