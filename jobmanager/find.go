package jobmanager

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/sluice-engine/sluice/internal/web"
)

func (s *server) allJobs() []*job {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.jobs)
}

func (s *server) liveJobs() []*job { return slices.DeleteFunc(s.allJobs(), (*job).hasEnded) }

// minPrefix is the fewest digits of an id that name a job.
const minPrefix = 4

// findJob takes an id, the start of one, or a name: that of the one job that has not ended, or else of the latest.
func (s *server) findJob(text string) (*job, error) {
	all := s.allJobs()
	matching := func(match func(*job) bool) []*job {
		return slices.DeleteFunc(slices.Clone(all), func(j *job) bool { return !match(j) })
	}
	named := matching(func(j *job) bool { return j.Program.Name == text })
	for _, found := range [][]*job{
		matching(func(j *job) bool { return j.Program.ID == text }),
		slices.DeleteFunc(slices.Clone(named), (*job).hasEnded),
		named[max(0, len(named)-1):],
		matching(func(j *job) bool { return len(text) >= minPrefix && strings.HasPrefix(j.Program.ID, text) }),
	} {
		if len(found) == 1 {
			return found[0], nil
		} else if len(found) > 1 {
			return nil, web.Refuse(http.StatusConflict, fmt.Errorf("%q could be %s or %s: give the id", text, found[0].Program.ID, found[1].Program.ID))
		}
	}
	return nil, web.Refuse(http.StatusNotFound, fmt.Errorf("the cluster has no job %q", text))
}
