package yarn

import (
	"context"
	"fmt"
	"html"
	"net"
	"net/http"
	"time"

	"github.com/sluice-engine/sluice/internal/yarnapp"
)

const signpost = `<!doctype html>
<meta charset="utf-8">
<meta http-equiv="refresh" content="0; url=%[1]s/">
<title>Sluice</title>
<p>This application's dashboard is at <a href="%[1]s/">%[1]s</a>.
For a link that signs you in, run <code>sluice dashboard --jobmanager %[2]s</code>.</p>
`

// putUpSignpost serves the tracking URL, which sends a browser on to the JobManager, until ctx ends.
// YARN's proxy could not pass on the JobManager itself: it has no token, does not trust the
// certificate, and gives all applications one origin. The page says only what YARN tells anyone.
func (m *master) putUpSignpost(ctx context.Context) (url string, err error) {
	port, err := net.Listen("tcp", m.anyPort())
	if err != nil {
		return "", err
	}
	page := fmt.Sprintf(signpost, html.EscapeString(m.jobManager.URL()), yarnapp.Scheme+m.ID.String())
	web := &http.Server{ReadTimeout: 5 * time.Second, WriteTimeout: 5 * time.Second, MaxHeaderBytes: 64 << 10, Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		fmt.Fprint(w, page)
	})}
	context.AfterFunc(ctx, func() { _ = web.Close() })
	go func() { _ = web.Serve(port) }() // the session does without it
	_, number, _ := net.SplitHostPort(port.Addr().String())
	return "http://" + net.JoinHostPort(m.host, number) + "/", nil
}
