package jobmanager

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/protocol"
	"github.com/sluice-engine/sluice/jobmanager/internal/archive"
)

const (
	recordVersion = 1
	// keptJobs is how many that have ended stay on record.
	keptJobs = 500
)

// record is a job as it is stored. It is written before the job starts, when what
// a resumed job needs changes, and at its end.
type record struct {
	Version int              `json:"version"`
	Program protocol.Program `json:"program"`
	Job     api.Job          `json:"job"`
	// Elastic is set if the user left the parallelism to the cluster.
	Elastic  bool `json:"elastic,omitempty"`
	Attached bool `json:"attached,omitempty"`
	// ReadsInput is set once any standard input has been taken.
	ReadsInput bool `json:"reads_input,omitempty"`
}

// loadJobs reads all records, and returns the jobs that had not ended.
func (s *server) loadJobs() (unfinished []*job, release func(), err error) {
	all, release, err := s.readRecords()
	if err != nil {
		return nil, release, err
	}
	for _, stored := range all {
		r, err := parseRecord(stored)
		if err != nil {
			return nil, release, fmt.Errorf("%w; to start without that job, move it away", err)
		}
		s.jobs = append(s.jobs, s.newJob(r))
	}
	slices.SortFunc(s.jobs, func(a, b *job) int { return a.Job.Submitted.Compare(b.Job.Submitted) })
	s.forgetOldJobs()
	return s.liveJobs(), release, nil
}

func parseRecord(stored archive.Record) (r record, err error) {
	switch err = json.Unmarshal(stored.Content, &r); {
	case r.Version > recordVersion:
		return r, fmt.Errorf("%s is of format version %d, and this Sluice reads up to %d", stored.URI, r.Version, recordVersion)
	case err != nil:
		return r, fmt.Errorf("%s is damaged: %w", stored.URI, err)
	case r.Version < 1 || r.Job.ID == "" || r.Job.ID != r.Program.ID || filepath.Base(r.Job.ID) != r.Job.ID || !filepath.IsLocal(r.Job.ID):
		return r, fmt.Errorf("%s is not a job's record", stored.URI)
	}
	return r, nil
}

// update changes the job's record, and stores it.
func (j *job) update(change func(*record)) error {
	j.saving.Lock()
	defer j.saving.Unlock()
	j.mu.Lock()
	change(&j.record)
	content, err := json.MarshalIndent(&j.record, "", "  ")
	j.mu.Unlock()
	if err == nil {
		err = j.storeRecord(content)
	}
	if err != nil {
		return fmt.Errorf("the job's record was not stored: %w", err)
	}
	return nil
}

// forgetOldJobs removes the oldest that have ended, and then the uploads that nothing uses.
func (s *server) forgetOldJobs() {
	var old []*job
	kept := 0
	s.mu.Lock()
	for _, j := range slices.Backward(s.jobs) {
		if j.hasEnded() {
			if kept++; kept > keptJobs {
				old = append(old, j)
			}
		}
	}
	s.jobs = slices.DeleteFunc(s.jobs, func(j *job) bool { return slices.Contains(old, j) })
	s.mu.Unlock()
	for _, j := range old {
		if err := j.forget(); err != nil {
			s.Logger.Warn("an old job's folder was not removed", "cause", err)
		}
	}
	s.sweepUploads()
}
