package jobmanager

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/settings"
	"github.com/sluice-engine/sluice/internal/web"
)

const maxWait = time.Minute

type jobRoute func(*job, http.ResponseWriter, *http.Request) (any, error)

func (s *server) withJob(serve jobRoute) web.Route {
	return func(w http.ResponseWriter, r *http.Request) (any, error) {
		j, err := s.findJob(r.PathValue("job"))
		if err != nil {
			return nil, err
		}
		return serve(j, w, r)
	}
}

func (s *server) getJobs(http.ResponseWriter, *http.Request) (any, error) {
	all := api.Jobs{Jobs: []api.Summary{}}
	for _, j := range s.allJobs() {
		all.Jobs = append(all.Jobs, j.describe(false).Summary)
	}
	return all, nil
}

// getJobsOverview is Flink's list, whose path is also that of a job named overview.
func (s *server) getJobsOverview(w http.ResponseWriter, r *http.Request) (any, error) {
	if !r.URL.Query().Has("tasks") {
		return s.getJobs(w, r)
	}
	r.SetPathValue("job", "overview")
	return s.withJob(getJob)(w, r)
}

func (s *server) postJob(w http.ResponseWriter, r *http.Request) (any, error) {
	submission, err := web.ReadJSON[api.Submission](w, r)
	if err != nil {
		return nil, err
	}
	j, err := s.submit(submission)
	if err != nil {
		return nil, err
	}
	// The id goes ahead of the body, so that a job can be cancelled while it starts.
	w.Header().Set("Location", api.Prefix+"/jobs/"+j.Program.ID)
	w.Header().Set("Content-Type", "application/json")
	if err = http.NewResponseController(w).Flush(); err == nil {
		// This answer is a detached client's only chance to hear of a missing input.
		err = j.await(r.Context(), func() bool { return j.current != nil && (j.begun || j.Attached) || j.Job.Waiting != "" })
	}
	if err != nil || json.NewEncoder(w).Encode(j.describe(false)) != nil {
		panic(http.ErrAbortHandler) // so that the client does not take this for an answer
	}
	return nil, nil
}

func getJob(j *job, _ http.ResponseWriter, r *http.Request) (any, error) {
	tasks, err := web.Parameter(r, "tasks", true, strconv.ParseBool)
	wait, other := web.Parameter(r, "wait", 0, time.ParseDuration)
	if err := errors.Join(err, other); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(r.Context(), min(wait, maxWait))
	defer cancel()
	_ = j.await(ctx, func() bool { return j.Job.WantsInput }) // the time is up
	return j.describe(tasks), nil
}

func cancelJob(j *job, _ http.ResponseWriter, r *http.Request) (any, error) {
	if mode := r.URL.Query().Get("mode"); mode != "" && mode != "cancel" {
		return nil, web.Refuse(http.StatusBadRequest, fmt.Errorf("mode can only be cancel, not %q", mode))
	}
	err := j.cancel(r.Context())
	return j.describe(false), err
}

func getPlan(j *job, _ http.ResponseWriter, r *http.Request) (any, error) {
	l, err := j.running(r.Context())
	if err != nil {
		return nil, err
	}
	return struct {
		Plan *graph.Plan `json:"plan"`
	}{l.plan}, nil
}

func postSavepoint(stop bool) jobRoute {
	return func(j *job, w http.ResponseWriter, r *http.Request) (any, error) {
		how, err := web.ReadStop(w, r, stop)
		if err != nil {
			return nil, err
		}
		return j.savepoint(r.Context(), how, stop)
	}
}

func rescaleJob(j *job, _ http.ResponseWriter, r *http.Request) (any, error) {
	parallelism, err := web.Parameter(r, "parallelism", 0, strconv.Atoi)
	if err == nil {
		if err = settings.CheckParallelism(parallelism); err != nil {
			return nil, web.Refuse(http.StatusBadRequest, err)
		}
		err = j.rescale(r.Context(), parallelism)
	}
	return j.describe(false), err
}

func postStdin(j *job, w http.ResponseWriter, r *http.Request) (any, error) {
	err := j.supplyInput(r.Body)
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return nil, err
}

func getStdout(j *job, w http.ResponseWriter, r *http.Request) (any, error) {
	defer j.noteFetch()()
	return nil, j.stream(j.stdout, "application/octet-stream", w, r, nil)
}

func getCollected(j *job, w http.ResponseWriter, r *http.Request) (any, error) {
	defer j.noteFetch()()
	return nil, j.stream(j.collected, "application/x-ndjson", w, r, nil)
}

func getLogs(j *job, w http.ResponseWriter, r *http.Request) (any, error) {
	operator, subtask := r.URL.Query().Get("operator"), r.URL.Query().Get("subtask")
	var wanted func([]byte) bool
	if operator != "" || subtask != "" {
		wanted = func(text []byte) bool {
			var line api.LogLine
			return json.Unmarshal(text, &line) == nil && line.Matches(operator, subtask)
		}
	}
	return nil, j.stream(j.lines, "application/x-ndjson", w, r, wanted)
}

// stream answers with a tape, or with the lines of it that are wanted. An offset counts the bytes of the answer.
func (j *job) stream(from *tape, kind string, w http.ResponseWriter, r *http.Request, wanted func(line []byte) bool) error {
	follow, err := web.Parameter(r, "follow", false, strconv.ParseBool)
	offset, other := web.Parameter(r, "offset", 0, parseBytes)
	tail, third := web.Parameter(r, "tail", math.MaxInt64, parseBytes)
	if err := errors.Join(err, other, third); err != nil {
		return err
	} else if err := j.openTapes(); err != nil {
		return web.Refuse(http.StatusInternalServerError, err)
	}
	w.Header().Set("Content-Type", kind)
	size, _, _ := from.state()
	response, start, skip := http.NewResponseController(w), max(0, size-int64(tail)), int64(offset)
	if wanted == nil {
		start, skip = start+min(skip, math.MaxInt64-start), 0
	}
	if err = response.Flush(); err == nil {
		err = from.play(r.Context(), start, follow, func(stretch io.Reader) (err error) {
			if wanted == nil {
				_, err = io.Copy(w, stretch)
			} else {
				err = copyLines(w, stretch, wanted, &skip)
			}
			return errors.Join(err, response.Flush())
		})
	}
	if err != nil {
		panic(http.ErrAbortHandler) // so that the client does not take this for the end
	}
	return nil
}

func parseBytes(text string) (uint64, error) { return strconv.ParseUint(text, 10, 63) }

func copyLines(to io.Writer, from io.Reader, wanted func([]byte) bool, skip *int64) error {
	for lines := bufio.NewReader(from); ; {
		line, err := lines.ReadBytes('\n')
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case !wanted(line):
			continue
		}
		skipped := min(*skip, int64(len(line)))
		*skip -= skipped
		if _, err := to.Write(line[skipped:]); err != nil {
			return err
		}
	}
}
