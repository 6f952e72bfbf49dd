package dataflow

import (
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/task"
)

const (
	malformedCounter = "malformed records skipped"
	malformedToLog   = 5
)

// Malformed is a record that a source could not decode. It fails the job, unless
// the source was given [SkipMalformed], or op.DroppedTo with a side output of this type.
type Malformed struct {
	// Where is its file and line, or its partition and offset.
	Where  string
	Reason string
	// Data is the record as it was stored.
	Data []byte
}

// SkipMalformed has a source pass over a record that it cannot decode. The first
// few are logged, and the counter "malformed records skipped" has them all.
func SkipMalformed() Option {
	return NewOption("SkipMalformed", func(c *build.SourceConfig) { c.SkipMalformed = true })
}

// Reject is the error by which a Reader reports a malformed record, after the
// records that it returns with it. Its Position and next Read are behind that
// record. Describe is called before the next Read, and only if someone is to see it.
// The job's error wraps cause.
func Reject(cause error, describe func() Malformed) error {
	return rejection{cause: cause, describe: describe}
}

type rejection struct {
	cause    error
	describe func() Malformed
	// record is nil until it is settled.
	record *Malformed
}

func (r rejection) Error() string {
	if r.record == nil {
		return fmt.Sprint(r.cause) // describe may be what asks, through a named result
	}
	return r.record.Where + ": " + r.record.Reason
}

func (r rejection) Unwrap() error { return r.cause }

// settled is the rejection described now, while its reader is still open.
func (r rejection) settled() rejection {
	if r.record == nil {
		r.record = new(r.describe())
	}
	return r
}

// rejects is what a source does with malformed records.
type rejects struct {
	skip   bool
	side   *build.Flow[Malformed]
	logged atomic.Int64
}

func rejectsOf(node *build.Node, config build.SourceConfig, targets build.DropTargets) *rejects {
	r := &rejects{skip: config.SkipMalformed, side: build.DropsOf[Malformed](node, targets)}
	targets.Check(node, build.Drops[Malformed])
	return r
}

// open returns what judges the errors of one subtask's readers. Then, if that
// is not nil, passes a record on to the side output.
func (r *rejects) open(c *task.Context) func(error) (then func() error, _ error) {
	var side *task.Output[Malformed]
	if r.side != nil {
		side = r.side.Output(c)
	}
	subtask := (*Subtask)(c.Handle())
	return func(err error) (func() error, error) {
		bad, rejected := errors.AsType[rejection](err)
		if !rejected {
			return nil, err
		} else if side == nil && !r.skip {
			return nil, Permanent(fmt.Errorf("%w (--skip-malformed skips such records)", bad.settled()))
		}
		if subtask.Counter(malformedCounter).Add(1); side != nil {
			batch := task.Batch[Malformed]{Records: []Malformed{*bad.settled().record}}
			return func() error { return side.Push(batch) }, nil
		}
		if r.logged.Load() < malformedToLog && r.logged.Add(1) <= malformedToLog {
			subtask.Logger().Warn("skipped a malformed record", "error", bad.settled().Error())
		}
		return nil, nil
	}
}
