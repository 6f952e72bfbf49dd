package jobmanager

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/blobs"
	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/metrics"
	"github.com/sluice-engine/sluice/internal/protocol"
	"github.com/sluice-engine/sluice/internal/rpc"
	"github.com/sluice-engine/sluice/internal/secure"
	"github.com/sluice-engine/sluice/internal/web"
)

//go:embed openapi.yaml
var description []byte

func (s *server) routes() map[string]web.Route {
	return map[string]web.Route{
		"GET /openapi.yaml":           describeAPI,
		"GET /targets":                s.getTargets,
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
		"GET /jobs/{job}/profile":     s.withJob(getProfile),
		"GET /jobs/{job}/stdout":      s.withJob(getStdout),
		"GET /jobs/{job}/collected":   s.withJob(getCollected),
		"POST /jobs/{job}/stdin":      s.withJob(postStdin),
		"POST /jobs/{job}/savepoints": s.withJob(postSavepoint(false)),
		"POST /jobs/{job}/stop":       s.withJob(postSavepoint(true)),
		"PATCH /jobs/{job}/rescaling": s.withJob(rescaleJob),
	}
}

// leader is the term under way, or nil.
func (d *daemon) leader() *server {
	if s := d.leading.Load(); s != nil && s.closing.Err() == nil {
		return s
	}
	return nil
}

// ownRoutes are those that need no term.
func (d *daemon) ownRoutes() map[string]web.Route {
	return map[string]web.Route{"GET /leader": d.getLeadership, "GET /metrics": web.Plain(metrics.Handler(d.collect))}
}

// newHandler passes any other request to the term under way.
func (d *daemon) newHandler() http.Handler {
	routes := d.ownRoutes()
	own := web.Mux(routes)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch s := d.leader(); {
		case routes["GET "+strings.TrimPrefix(r.URL.Path, api.Prefix)] != nil:
			own.ServeHTTP(w, r)
		case s != nil:
			s.handler.ServeHTTP(w, r)
		default:
			web.Route(d.standingBy).ServeHTTP(w, r)
		}
	})
}

func (s *server) newHandler() http.Handler {
	routes := s.routes()
	for pattern, serve := range routes {
		routes[pattern] = s.whileLeading(serve)
	}
	mux, control := web.Mux(routes), rpc.Handler(s.serveMember)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A browser's pass is not enough to join as a TaskManager.
		if rpc.IsCall(r) && secure.Token(s.Token).Admits(r.Header.Get("Authorization")) {
			control.ServeHTTP(w, r)
		} else {
			mux.ServeHTTP(w, r)
		}
	})
}

// whileLeading ends a request with the term, and withholds an answer that the next leader might contradict.
func (s *server) whileLeading(serve web.Route) web.Route {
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

func describeAPI(w http.ResponseWriter, _ *http.Request) (any, error) {
	w.Header().Set("Content-Type", "application/yaml")
	_, _ = w.Write(description) // the client has gone
	return nil, nil
}

func (s *server) getOverview(http.ResponseWriter, *http.Request) (any, error) {
	o := api.Overview{Address: s.address, Platform: blobs.Platform, Protocol: protocol.Version, PID: os.Getpid(), MaxUpload: s.MaxUpload, Builtins: s.Builtins}
	if o.JobManagers = s.leadership().JobManagers; s.host != nil {
		o.Waiting = s.host.Waiting()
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
	all := api.TaskManagers{TaskManagers: s.taskManagers(nil)}
	for _, j := range s.liveJobs() {
		for _, worker := range j.describe(false).Workers {
			worker.Job = j.Program.ID
			all.Workers = append(all.Workers, worker)
		}
	}
	return all, nil
}

func (s *server) getFile(w http.ResponseWriter, r *http.Request) (any, error) {
	path, err := s.findUpload(r.PathValue("hash"))
	if err != nil {
		return nil, web.Refuse(http.StatusNotFound, err)
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	http.ServeFile(w, r, path)
	return nil, nil
}

func (s *server) putFile(w http.ResponseWriter, r *http.Request) (any, error) {
	hash := r.PathValue("hash")
	tooLarge := web.Refuse(http.StatusRequestEntityTooLarge, fmt.Errorf("the cluster takes files of up to %s (the JobManager's --max-upload)", memory.Size(s.MaxUpload)))
	if !blobs.IsHash(hash) {
		return nil, web.Refuse(http.StatusBadRequest, errors.New("a file is uploaded under its SHA-256, in lower-case hexadecimal"))
	} else if r.ContentLength > s.MaxUpload {
		return nil, tooLarge
	}
	err := s.uploads.Put(hash, http.MaxBytesReader(w, r.Body, s.MaxUpload))
	switch _, overran := errors.AsType[*http.MaxBytesError](err); {
	case overran:
		return nil, tooLarge
	case errors.Is(err, blobs.ErrMismatch):
		return nil, web.Refuse(http.StatusBadRequest, err)
	case err != nil:
		return nil, web.Refuse(http.StatusInternalServerError, err)
	}
	s.Logger.Info("a file was uploaded", "hash", hash)
	w.WriteHeader(http.StatusNoContent)
	return nil, nil
}
