package jobtest

import (
	"context"
	"io"
	"sync"
)

// log says how far the job may read an input, whatever its type.
type log struct {
	// checkpointed is how far it could read at the last checkpoint.
	checkpointed int

	mu      sync.Mutex
	upTo    int
	ended   bool
	changed chan struct{}
}

// step lets the job read further in one input.
type step struct {
	input *log
	upTo  int
}

func (j *Job) newLog() *log {
	l := &log{changed: make(chan struct{})}
	j.inputs = append(j.inputs, l)
	return l
}

// take leaves a step for the next Start if the job is not running.
func (j *Job) take(s step) {
	j.t.Helper()
	if j.run != nil {
		s.input.set(s.upTo, false)
		j.settle()
	}
}

func (l *log) set(upTo int, ended bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.changed)
	l.upTo, l.ended, l.changed = upTo, ended, make(chan struct{})
}

func (l *log) end() { l.set(l.offered(), true) }

func (l *log) rewind() { l.set(l.checkpointed, false) }

func (l *log) offered() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.upTo
}

// await returns how far the job may read, once that is beyond a position.
func (l *log) await(ctx context.Context, position int) (upTo int, err error) {
	for {
		l.mu.Lock()
		upTo, ended, changed := l.upTo, l.ended, l.changed
		l.mu.Unlock()
		if position < upTo {
			return upTo, nil
		} else if ended {
			return 0, io.EOF
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
}
