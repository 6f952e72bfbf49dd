package web

import (
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/secure"
)

// policy lets a page run only its own scripts, and turn no text into markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// Guard passes on the requests that have the token or a browser's pass. It takes
// no cookies, so that a browser adds no credential to another site's request.
type Guard struct {
	Token secure.Token
	API   http.Handler
	// Ready says why the process cannot yet do its work, if it cannot.
	Ready func() error
	// Page, unless it is nil, is a dashboard, which is open to all and has index.html.
	Page fs.FS
}

// NewServer returns a server for HTTP/1 and HTTP/2, with or without TLS.
func NewServer(guard Guard, logger *slog.Logger) *http.Server {
	server := &http.Server{
		Handler: guard, ReadHeaderTimeout: 5 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		Protocols: new(http.Protocols), ErrorLog: slog.NewLogLogger(logger.Handler(), slog.LevelWarn),
	}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetHTTP2(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	return server
}

func (g Guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Content-Security-Policy", policy)
	w.Header().Set("Cache-Control", "no-store")
	path, credential, now := strings.TrimPrefix(r.URL.Path, api.Prefix), r.Header.Get("Authorization"), time.Now()
	reads, signsIn := r.Method == http.MethodGet || r.Method == http.MethodHead, r.Method == http.MethodPost && path == "/session" && g.Page != nil
	refuse := func(status int, reason string) {
		w.Header().Set("Connection", "close") // or the body would be read first
		writeProblem(w, status, reason)
	}
	switch asset, isAsset := strings.CutPrefix(r.URL.Path, "/page/"); {
	case reads && (path == "/healthz" || path == "/readyz"):
		g.serveProbe(w, path)
	case reads && g.Page != nil && r.URL.Path == "/":
		http.ServeFileFS(w, r, g.Page, "index.html")
	case reads && g.Page != nil && isAsset && fs.ValidPath(asset):
		http.ServeFileFS(w, r, g.Page, asset)
	case new(http.CrossOriginProtection).Check(r) != nil:
		refuse(http.StatusForbidden, "a request from a page of another origin can change nothing")
	case signsIn && (g.Token.Admits(credential) || g.Token.AdmitsPass(credential, secure.Ticket, now)):
		pass, expires := g.Token.Pass(secure.Session, now)
		writeJSON(w, http.StatusOK, api.Session{Pass: pass, Expires: expires})
	case !signsIn && (g.Token.Admits(credential) || g.Token.AdmitsPass(credential, secure.Session, now)):
		g.API.ServeHTTP(w, r)
	default:
		w.Header().Set("WWW-Authenticate", "Bearer")
		refuse(http.StatusUnauthorized, "the cluster's token is needed, as a bearer token")
	}
}

func (g Guard) serveProbe(w http.ResponseWriter, path string) {
	if err := g.Ready(); err != nil && path == "/readyz" {
		writeProblem(w, http.StatusServiceUnavailable, err.Error())
		return
	}
	fmt.Fprintln(w, "ok")
}
