package kafka

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/sluice-engine/sluice/dataflow"
)

// A transactional id is sluice-JOB-EPOCH-SINK-SUBTASK-ATTEMPT-N. So no other job,
// sink, run or copy of a task can fence its holder.
func jobPrefix(run dataflow.RunID) string { return "sluice-" + run.Job + "-" }

func taskPrefix(run dataflow.RunID, sink, subtask, attempt int) string {
	return fmt.Sprintf("%s%d-%d-%d-%d-", jobPrefix(run), run.Epoch, sink, subtask, attempt)
}

// ownerOf returns the epoch and the sink in one of a job's ids.
func ownerOf(run dataflow.RunID, id string) (epoch int64, sink int, ok bool) {
	_, err := fmt.Sscanf(strings.TrimPrefix(id, jobPrefix(run)), "%d-%d-", &epoch, &sink)
	return epoch, sink, err == nil
}

// idPool gives a writer its transactional ids. It uses them again, since brokers
// keep each for a week, but never one whose commit a recovery might repeat: only
// once a transaction of a later checkpoint has been committed.
type idPool struct {
	prefix string
	made   int
	free   []string
	// used is oldest first, and those before seen are known to be committed.
	used  []usedID
	seen  int
	taken int
}

type usedID struct {
	id string
	// number counts the writer's transactions. Those from laterFrom on began after this one was committed.
	number, laterFrom int
}

func (p *idPool) take(isCommitted func(id string) (bool, error)) (id string, err error) {
	for p.seen < len(p.used) {
		committed, err := isCommitted(p.used[p.seen].id)
		if err != nil {
			return "", err
		} else if !committed {
			break
		}
		p.used[p.seen].laterFrom = p.taken
		for p.seen++; p.used[0].laterFrom <= p.used[p.seen-1].number; p.seen-- {
			p.free, p.used = append(p.free, p.used[0].id), p.used[1:]
		}
	}
	if len(p.free) == 0 {
		p.free, p.made = append(p.free, p.prefix+strconv.Itoa(p.made)), p.made+1
	}
	id, p.free = p.free[0], p.free[1:]
	p.used, p.taken = append(p.used, usedID{id: id, number: p.taken}), p.taken+1
	return id, nil
}
