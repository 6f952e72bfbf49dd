package daemon

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/daemondir"
	"github.com/sluice-engine/sluice/internal/protocol"
)

const (
	recordVersion = 1
	recordName    = "job.json"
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

func (s *server) jobsFolder() string { return filepath.Join(s.dir.Path, "jobs") }

// loadJobs reads all records, and returns the jobs that had not ended.
func (s *server) loadJobs() (unfinished []*job, err error) {
	if err := os.MkdirAll(s.jobsFolder(), 0o700); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(s.jobsFolder())
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		home := filepath.Join(s.jobsFolder(), entry.Name())
		r, err := readRecord(filepath.Join(home, recordName))
		if errors.Is(err, fs.ErrNotExist) {
			continue // it was never accepted
		} else if err != nil {
			return nil, fmt.Errorf("%w; to start without that job, move its folder away", err)
		}
		j, err := s.newJob(r, home)
		if err != nil {
			return nil, err
		}
		s.jobs = append(s.jobs, j)
	}
	slices.SortFunc(s.jobs, func(a, b *job) int { return a.Job.Submitted.Compare(b.Job.Submitted) })
	s.forgetOldJobs()
	return slices.DeleteFunc(slices.Clone(s.jobs), (*job).hasEnded), err
}

func readRecord(path string) (r record, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return r, err
	}
	switch err = json.Unmarshal(content, &r); {
	case r.Version > recordVersion:
		return r, fmt.Errorf("%s is of format version %d, and this Sluice reads up to %d", path, r.Version, recordVersion)
	case err != nil:
		return r, fmt.Errorf("%s is damaged: %w", path, err)
	case r.Version < 1 || r.Job.ID == "":
		return r, fmt.Errorf("%s is not a job's record", path)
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
		err = daemondir.WriteFile(filepath.Join(j.home, recordName), content)
	}
	if err != nil {
		return fmt.Errorf("the job's record was not stored: %w", err)
	}
	return nil
}

// forgetOldJobs removes the oldest that have ended, and then the uploads that nothing uses.
func (s *server) forgetOldJobs() {
	needed, kept := map[string]bool{}, 0
	var old []*job
	s.mu.Lock()
	for _, j := range slices.Backward(s.jobs) {
		if !j.hasEnded() {
			for _, hash := range slices.AppendSeq(slices.Collect(maps.Values(j.Program.Binaries)), maps.Values(j.Program.Files)) {
				needed[hash] = true
			}
		} else if kept++; kept > keptJobs {
			old = append(old, j)
		}
	}
	s.jobs = slices.DeleteFunc(s.jobs, func(j *job) bool { return slices.Contains(old, j) })
	s.mu.Unlock()
	for _, j := range old {
		if err := os.RemoveAll(j.home); err != nil {
			s.Logger.Warn("an old job's folder was not removed", "cause", err)
		}
	}
	s.uploads.Sweep(needed)
}
