package daemon

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/blobs"
	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/protocol"
	"github.com/sluice-engine/sluice/internal/rpc"
	"github.com/sluice-engine/sluice/internal/secure"
)

// maxBody is the most bytes of JSON in a request.
const maxBody = 1 << 20

//go:embed openapi.yaml
var description []byte

// route answers with a value as JSON, or has written its answer itself and returns nil.
type route func(http.ResponseWriter, *http.Request) (any, error)

// refusal is an error with its HTTP status. Any other error is a conflict with the job's state.
type refusal struct {
	error
	status int
}

func refuse(status int, cause error) error { return refusal{cause, status} }

func (s *server) routes() map[string]route {
	return map[string]route{
		"GET /openapi.yaml":           describeAPI,
		"GET /leader":                 s.getLeadership,
		"DELETE /cluster":             s.deleteCluster,
		"GET /overview":               s.getOverview,
		"GET /taskmanagers":           s.getTaskManagers,
		"GET /files/{hash}":           s.getFile,
		"PUT /files/{hash}":           s.putFile,
		"GET /jobs":                   s.getJobs,
		"GET /jobs/overview":          s.getJobsOverview,
		"POST /jobs":                  s.postJob,
		"GET /jobs/{job}":             s.withJob(getJob),
		"PATCH /jobs/{job}":           s.withJob(cancelJob),
		"GET /jobs/{job}/plan":        s.withJob(getPlan),
		"GET /jobs/{job}/logs":        s.withJob(getLogs),
		"GET /jobs/{job}/stdout":      s.withJob(getStdout),
		"GET /jobs/{job}/collected":   s.withJob(getCollected),
		"POST /jobs/{job}/stdin":      s.withJob(postStdin),
		"POST /jobs/{job}/savepoints": s.withJob(postSavepoint(false)),
		"POST /jobs/{job}/stop":       s.withJob(postSavepoint(true)),
		"PATCH /jobs/{job}/rescaling": s.withJob(rescaleJob),
	}
}

// ServeHTTP checks the token, and passes a request to the term under way.
func (d *daemon) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	switch s := d.leading.Load(); {
	case !secure.Token(d.Token).Admits(r.Header.Get("Authorization")):
		w.Header().Set("WWW-Authenticate", "Bearer")
		w.Header().Set("Connection", "close") // or the body would be read first
		writeJSON(w, http.StatusUnauthorized, api.Problem{Errors: []string{"the cluster's token is needed, as a bearer token"}})
	case s != nil && s.closing.Err() == nil:
		s.handler.ServeHTTP(w, r)
	case strings.TrimPrefix(r.URL.Path, api.Prefix) == "/leader":
		route(d.getLeadership).ServeHTTP(w, r)
	default:
		route(d.standingBy).ServeHTTP(w, r)
	}
}

// newHandler serves each route under its version and, as Flink does, without.
func (s *server) newHandler() http.Handler {
	mux, control := http.NewServeMux(), rpc.Handler(s.serveMember)
	for pattern, serve := range s.routes() {
		serve = s.whileLeading(serve)
		mux.Handle(pattern, serve)
		mux.Handle(strings.Replace(pattern, " /", " "+api.Prefix+"/", 1), serve)
	}
	mux.Handle("/", unknownRoute(mux))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if rpc.IsCall(r) {
			control.ServeHTTP(w, r)
		} else {
			mux.ServeHTTP(w, r)
		}
	})
}

// whileLeading ends a request with the term, and withholds an answer that the next leader might contradict.
func (s *server) whileLeading(serve route) route {
	return func(w http.ResponseWriter, r *http.Request) (any, error) {
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(s.closing, cancel)()
		answer, err := serve(w, r.WithContext(ctx))
		if s.closing.Err() != nil && (answer != nil || err != nil) {
			return s.standingBy(w, r)
		}
		return answer, err
	}
}

// unknownRoute refuses in JSON, where a ServeMux would in plain text.
func unknownRoute(mux *http.ServeMux) route {
	return func(w http.ResponseWriter, r *http.Request) (any, error) {
		var allowed []string
		for _, method := range []string{http.MethodDelete, http.MethodGet, http.MethodPatch, http.MethodPost, http.MethodPut} {
			if _, pattern := mux.Handler(&http.Request{Method: method, URL: r.URL}); pattern != r.Pattern {
				allowed = append(allowed, method)
			}
		}
		if allowed == nil {
			return nil, refuse(http.StatusNotFound, fmt.Errorf("the API has no path %s: %s/openapi.yaml lists them", r.URL.Path, api.Prefix))
		}
		w.Header().Set("Allow", strings.Join(allowed, ", "))
		return nil, refuse(http.StatusMethodNotAllowed, fmt.Errorf("%s takes %s, not %s", r.URL.Path, strings.Join(allowed, " or "), r.Method))
	}
}

func (serve route) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer, err := serve(w, r)
	if refused, ok := errors.AsType[refusal](err); ok {
		writeJSON(w, refused.status, api.Problem{Errors: []string{err.Error()}})
	} else if err != nil {
		writeJSON(w, http.StatusConflict, api.Problem{Errors: []string{err.Error()}})
	} else if answer != nil {
		writeJSON(w, http.StatusOK, answer)
	}
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	encoded, err := json.Marshal(body)
	if err != nil {
		status = http.StatusInternalServerError
		encoded, _ = json.Marshal(api.Problem{Errors: []string{err.Error()}})
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(encoded, '\n')) // the client has gone
}

// readJSON takes an empty body for the zero value.
func readJSON[Body any](w http.ResponseWriter, r *http.Request) (body Body, err error) {
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBody))
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(&body); err == nil && decoder.More() {
		err = errors.New("more follows its value")
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return body, refuse(http.StatusRequestEntityTooLarge, fmt.Errorf("a request may have up to %s of JSON", memory.Size(maxBody)))
	} else if err != nil && !errors.Is(err, io.EOF) {
		return body, refuse(http.StatusBadRequest, fmt.Errorf("the request's JSON cannot be used: %w", err))
	}
	return body, nil
}

func describeAPI(w http.ResponseWriter, _ *http.Request) (any, error) {
	w.Header().Set("Content-Type", "application/yaml")
	_, _ = w.Write(description) // the client has gone
	return nil, nil
}

func (s *server) getOverview(http.ResponseWriter, *http.Request) (any, error) {
	o := api.Overview{Address: s.address, Platform: blobs.Platform, Protocol: protocol.Version, PID: os.Getpid(), MaxUpload: s.MaxUpload}
	if o.JobManagers = s.leadership().JobManagers; s.Host != nil {
		o.Waiting = s.Host.Waiting()
	}
	for _, m := range s.taskManagers(nil) {
		o.TaskManagers, o.SlotsTotal, o.SlotsAvailable = o.TaskManagers+1, o.SlotsTotal+m.Slots, o.SlotsAvailable+m.FreeSlots
	}
	for _, j := range s.allJobs() {
		switch j.describe(false).Status {
		case api.Finished:
			o.JobsFinished++
		case api.Canceled:
			o.JobsCancelled++
		case api.Failed:
			o.JobsFailed++
		default:
			o.JobsRunning++
		}
	}
	return o, nil
}

func (s *server) getTaskManagers(http.ResponseWriter, *http.Request) (any, error) {
	return api.TaskManagers{TaskManagers: s.taskManagers(nil)}, nil
}

func (s *server) getFile(w http.ResponseWriter, r *http.Request) (any, error) {
	path, err := s.findUpload(r.PathValue("hash"))
	if err != nil {
		return nil, refuse(http.StatusNotFound, err)
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	http.ServeFile(w, r, path)
	return nil, nil
}

func (s *server) putFile(w http.ResponseWriter, r *http.Request) (any, error) {
	hash := r.PathValue("hash")
	tooLarge := refuse(http.StatusRequestEntityTooLarge, fmt.Errorf("the cluster takes files of up to %s (the JobManager's --max-upload)", memory.Size(s.MaxUpload)))
	if !blobs.IsHash(hash) {
		return nil, refuse(http.StatusBadRequest, errors.New("a file is uploaded under its SHA-256, in lower-case hexadecimal"))
	} else if r.ContentLength > s.MaxUpload {
		return nil, tooLarge
	}
	err := s.uploads.Put(hash, http.MaxBytesReader(w, r.Body, s.MaxUpload))
	switch _, overran := errors.AsType[*http.MaxBytesError](err); {
	case overran:
		return nil, tooLarge
	case errors.Is(err, blobs.ErrMismatch):
		return nil, refuse(http.StatusBadRequest, err)
	case err != nil:
		return nil, refuse(http.StatusInternalServerError, err)
	}
	s.Logger.Info("a file was uploaded", "hash", hash)
	w.WriteHeader(http.StatusNoContent)
	return nil, nil
}
