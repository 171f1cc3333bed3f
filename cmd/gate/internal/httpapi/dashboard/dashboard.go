// Package dashboard is the admins' page. It holds no data: its script asks the admin API with a token.
package dashboard

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"io"
	"net/http"
	"strings"
	"sync"
)

//go:embed page.html style.css script
var files embed.FS

// read joins files, with the line ends that a browser hashes, whatever git checked out.
func read(names ...string) string {
	var text strings.Builder
	for _, name := range names {
		data, err := files.ReadFile(name)
		if err != nil {
			panic(err)
		}
		text.Write(data)
	}
	return strings.ReplaceAll(text.String(), "\r\n", "\n")
}

// assemble returns the page, and a policy that lets only its own script and style
// apply and makes the browser refuse any assignment of text to an HTML sink.
var assemble = sync.OnceValues(func() (page, policy string) {
	style := read("style.css")
	script := read("script/dom.js", "script/format.js", "script/server.js", "script/actions.js", "script/steady.js",
		"script/lists.js", "script/users.js", "script/overview.js", "script/past.js", "script/run.js", "script/main.js")
	whole := strings.NewReplacer("<style></style>", "<style>"+style+"</style>", "<script></script>", "<script>"+script+"</script>")
	return whole.Replace(read("page.html")), strings.Join([]string{
		"default-src 'none'", "script-src " + hashSource(script), "style-src " + hashSource(style),
		"connect-src 'self'", "img-src data:", "base-uri 'none'", "form-action 'none'", "frame-ancestors 'none'",
		"require-trusted-types-for 'script'",
	}, "; ")
})

// Serve writes the page.
func Serve(w http.ResponseWriter, _ *http.Request) {
	page, policy := assemble()
	header := w.Header()
	header.Set("Content-Type", "text/html; charset=utf-8")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Content-Security-Policy", policy)
	_, _ = io.WriteString(w, page) // fails only when the client has gone
}

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
