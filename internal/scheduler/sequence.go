package scheduler

import (
	"slices"

	"github.com/sluice-engine/sluice/internal/control"
)

// mustWait reports whether a source that a streaming one is read after has anything left.
func (j *job) mustWait(s *source) bool {
	return slices.ContainsFunc(s.After, func(node int) bool {
		first := j.sourceAt(node)
		return first.Streaming && len(first.splits) > 0 && (first.tasks == nil || slices.ContainsFunc(first.tasks, func(t *task) bool { return t.outcome == nil }))
	})
}

// releaseSources lets those read whose turn has come.
func (j *job) releaseSources() {
	for _, s := range j.run.sources {
		if !s.held || j.run.drain || j.mustWait(s) {
			continue
		}
		s.held = false
		for _, t := range s.tasks {
			j.send(t.worker, control.AddSplits{Task: t.id})
			j.noteDelivery(t.id)
		}
	}
}
