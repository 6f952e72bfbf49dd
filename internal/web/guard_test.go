package web

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/secure"
)

const token secure.Token = "the-token"

func ask(route, credential string, headers ...string) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(route, " ")
	request, answer := httptest.NewRequest(method, path, nil), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer "+credential)
	for ; len(headers) > 0; headers = headers[2:] {
		request.Header.Set(headers[0], headers[1])
	}
	done := func(http.ResponseWriter, *http.Request) (any, error) { return "done", nil }
	Guard{
		Token: token, API: Mux(map[string]Route{"GET /jobs": done, "POST /jobs": done}), Ready: func() error { return errors.New("not yet") },
		Page: fstest.MapFS{"index.html": {}, "main.js": {}},
	}.ServeHTTP(answer, request)
	return answer
}

func TestEachCredentialOpensOnlyItsRoutes(t *testing.T) {
	pass := func(of secure.Token, kind secure.PassKind, age time.Duration) string {
		made, _ := of.Pass(kind, time.Now().Add(-age))
		return made
	}
	var session api.Session
	if err := json.Unmarshal(ask("POST /v1/session", pass(token, secure.Ticket, 0)).Body.Bytes(), &session); err != nil {
		t.Fatal(err)
	}
	_, signature, _ := strings.Cut(session.Pass, ".")
	for name, c := range map[string]struct {
		credential    string
		signIn, calls int
	}{
		"the token":           {string(token), 200, 200},
		"a ticket":            {pass(token, secure.Ticket, 9*time.Minute), 200, 401},
		"an old ticket":       {pass(token, secure.Ticket, 11*time.Minute), 401, 401},
		"a session":           {session.Pass, 401, 200},
		"an old session":      {pass(token, secure.Session, 13*time.Hour), 401, 401},
		"a stretched session": {"9999999999." + signature, 401, 401},
		"another cluster's":   {pass("other", secure.Session, 0), 401, 401},
		"nothing":             {"", 401, 401},
	} {
		if signIn, calls := ask("POST /session", c.credential).Code, ask("GET /jobs", c.credential).Code; signIn != c.signIn || calls != c.calls {
			t.Errorf("%s gets %d for signing in and %d for a call, want %d and %d", name, signIn, calls, c.signIn, c.calls)
		}
	}
}

func TestOnlyThePageAndTheProbesAreOpen(t *testing.T) {
	for route, want := range map[string]int{"GET /": 200, "GET /page/main.js": 200, "GET /page/absent": 404, "GET /page/": 401, "GET /healthz": 200, "GET /v1/readyz": 503, "POST /healthz": 401, "GET /metrics": 401} {
		if got := ask(route, "").Code; got != want {
			t.Errorf("%s gives %d, want %d", route, got, want)
		}
	}
}

func TestAnotherOriginIsRefusedEvenWithTheToken(t *testing.T) {
	for _, c := range []struct {
		header, value string
		want          int
	}{
		{"Sec-Fetch-Site", "cross-site", 403}, {"Sec-Fetch-Site", "same-site", 403}, {"Origin", "http://example.com:81", 403}, {"Origin", "null", 403},
		{"Sec-Fetch-Site", "same-origin", 200}, {"Origin", "http://example.com", 200},
	} {
		if got := ask("POST /jobs", string(token), c.header, c.value).Code; got != c.want {
			t.Errorf("with %s: %s, it gives %d, want %d", c.header, c.value, got, c.want)
		}
	}
}
