// Package web is what Sluice's HTTP servers have in common: routes that answer
// in JSON, and the guard in front of them.
package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/memory"
)

// maxBody is the most bytes of JSON in a request.
const maxBody = 1 << 20

// Route answers with a value as JSON, or has written its answer itself and returns nil.
type Route func(http.ResponseWriter, *http.Request) (any, error)

type refusal struct {
	error
	status int
}

// Refuse gives an error an HTTP status. Any other error of a Route is a conflict with the job's state.
func Refuse(status int, cause error) error { return refusal{cause, status} }

// Mux serves each route under its version and, as Flink does, without.
func Mux(routes map[string]Route) http.Handler {
	mux := http.NewServeMux()
	for pattern, serve := range routes {
		mux.Handle(pattern, serve)
		mux.Handle(strings.Replace(pattern, " /", " "+api.Prefix+"/", 1), serve)
	}
	mux.Handle("/", unknownRoute(mux))
	return mux
}

// unknownRoute refuses in JSON, where a ServeMux would in plain text.
func unknownRoute(mux *http.ServeMux) Route {
	return func(w http.ResponseWriter, r *http.Request) (any, error) {
		var allowed []string
		for _, method := range []string{http.MethodDelete, http.MethodGet, http.MethodPatch, http.MethodPost, http.MethodPut} {
			if _, pattern := mux.Handler(&http.Request{Method: method, URL: r.URL}); pattern != r.Pattern {
				allowed = append(allowed, method)
			}
		}
		if allowed == nil {
			return nil, Refuse(http.StatusNotFound, fmt.Errorf("the API has no path %s here: a JobManager's %s/openapi.yaml lists them", r.URL.Path, api.Prefix))
		}
		w.Header().Set("Allow", strings.Join(allowed, ", "))
		return nil, Refuse(http.StatusMethodNotAllowed, fmt.Errorf("%s takes %s, not %s", r.URL.Path, strings.Join(allowed, " or "), r.Method))
	}
}

func (serve Route) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer, err := serve(w, r)
	if refused, ok := errors.AsType[refusal](err); ok {
		writeProblem(w, refused.status, err.Error())
	} else if err != nil {
		writeProblem(w, http.StatusConflict, err.Error())
	} else if answer != nil {
		writeJSON(w, http.StatusOK, answer)
	}
}

// Plain is the Route of a handler that writes its own answers.
func Plain(handler http.Handler) Route {
	return func(w http.ResponseWriter, r *http.Request) (any, error) {
		handler.ServeHTTP(w, r)
		return nil, nil
	}
}

func writeProblem(w http.ResponseWriter, status int, reason string) {
	writeJSON(w, status, api.Problem{Errors: []string{reason}})
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	encoded, err := json.Marshal(body)
	if err != nil {
		writeProblem(w, http.StatusInternalServerError, err.Error())
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(encoded, '\n')) // the client has gone
}

// ReadJSON takes an empty body for the zero value.
func ReadJSON[Body any](w http.ResponseWriter, r *http.Request) (body Body, err error) {
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBody))
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(&body); err == nil && decoder.More() {
		err = errors.New("more follows its value")
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return body, Refuse(http.StatusRequestEntityTooLarge, fmt.Errorf("a request may have up to %s of JSON", memory.Size(maxBody)))
	} else if err != nil && !errors.Is(err, io.EOF) {
		return body, Refuse(http.StatusBadRequest, fmt.Errorf("the request's JSON cannot be used: %w", err))
	}
	return body, nil
}

// ReadStop reads a request for a savepoint, which may drain only if it stops the job.
func ReadStop(w http.ResponseWriter, r *http.Request, stops bool) (api.Stop, error) {
	how, err := ReadJSON[api.Stop](w, r)
	if err == nil && how.Drain && !stops {
		err = Refuse(http.StatusBadRequest, errors.New("only a stop can drain"))
	}
	return how, err
}

// Parameter returns a query's, or a default if the query has none.
func Parameter[T any](r *http.Request, name string, otherwise T, parse func(string) (T, error)) (T, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return otherwise, nil
	}
	value, err := parse(text)
	if err != nil {
		return value, Refuse(http.StatusBadRequest, fmt.Errorf("%s cannot be %q", name, text))
	}
	return value, nil
}
