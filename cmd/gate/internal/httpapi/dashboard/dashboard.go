// Package dashboard is the admins' page. It holds no data: its script asks the admin API with a token.
package dashboard

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"io"
	"net/http"
	"strings"
)

var (
	//go:embed page.html
	page string
	//go:embed style.css
	style string
	//go:embed script.js
	script string
)

// Serve writes the page under a policy that lets only its own script and style
// apply, and makes the browser refuse any assignment of text to an HTML sink.
func Serve(w http.ResponseWriter, _ *http.Request) {
	header := w.Header()
	header.Set("Content-Type", "text/html; charset=utf-8")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Content-Security-Policy", strings.Join([]string{
		"default-src 'none'", "script-src " + hashSource(script), "style-src " + hashSource(style),
		"connect-src 'self'", "img-src data:", "base-uri 'none'", "form-action 'none'", "frame-ancestors 'none'",
		"require-trusted-types-for 'script'",
	}, "; "))
	whole := strings.NewReplacer("<style></style>", "<style>"+style+"</style>", "<script></script>", "<script>"+script+"</script>")
	_, _ = io.WriteString(w, whole.Replace(page)) // fails only when the client has gone
}

// hashSource hashes the text as a browser reads it, which matters where git checks out CRLF.
func hashSource(text string) string {
	sum := sha256.Sum256([]byte(strings.ReplaceAll(text, "\r\n", "\n")))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
