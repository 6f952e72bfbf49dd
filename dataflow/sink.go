package dataflow

// Sink writes records as they come. After a failure it may see some of them
// again; a CommittingSink does not.
type Sink[T any] interface {
	// Open starts one subtask's writer. Subtasks call it concurrently.
	Open(s *Subtask) (Writer[T], error)
}

// Writer is one subtask's end of a Sink.
type Writer[T any] interface {
	// Write takes a batch. The slice is lent for the call; the records may be kept.
	Write(batch []T) error
	// Flush returns once everything written has reached its destination. It is
	// called at each barrier, at the end of input, and in a streaming job whenever
	// input pauses.
	Flush() error
	// Close always runs, after a failure too.
	Close() error
}

// CommittingSink writes in two phases: subtasks prepare output that nobody can
// see, and the job's coordinator commits it.
//
// C describes a piece of prepared output. It travels between processes and is
// stored in checkpoints, so it must be a type that can travel, as records must.
type CommittingSink[T, C any] interface {
	// Begin runs in the coordinator after the sources have listed their splits
	// and before any task starts, in every run of the job. It is the place to
	// refuse a destination. In a resumed run, all that the checkpoint holds has
	// been committed by then, and Begin discards whatever else earlier runs prepared.
	Begin(c *Coordinator) error
	// Open starts one subtask's writer. Subtasks call it concurrently.
	Open(s *Subtask) (PreparingWriter[T, C], error)
	// Commit makes prepared output visible. It may be called again with pieces
	// that it has already committed, and must then change nothing. A batch task
	// that is retried may have prepared pieces that no commit has: discard those
	// when Commit.Last is set.
	Commit(c *Coordinator, commit Commit[C]) error
	// Abort discards what this run left uncommitted. It runs after Begin has
	// succeeded and every writer is closed, when the run has stopped short and no
	// checkpoint needs anything that is uncommitted.
	Abort(c *Coordinator) error
}

// PreparingWriter is one subtask's end of a CommittingSink.
type PreparingWriter[T, C any] interface {
	// Write takes a batch. The slice is lent for the call; the records may be kept.
	Write(batch []T) error
	// Prepare makes what was written since the last call durable, but not visible,
	// and describes it. It is called at each barrier and at the end of input.
	Prepare() ([]C, error)
	// Close always runs, after a failure too. It discards what was not prepared.
	Close() error
}

// SpanningWriter is a PreparingWriter that may go on adding to a piece after
// describing it, as to a file that stays open over several checkpoints. It
// describes such a piece again each time, and the sink commits it only when
// Commit.Closed is set.
type SpanningWriter interface {
	// EndPieces is called before a Prepare that must leave nothing open: at a
	// savepoint and at the end of input.
	EndPieces() error
}

// CheckpointID names a checkpoint. Those of one job are in order of Epoch, and
// then of Number.
type CheckpointID struct {
	// Job and Epoch are those of the RunID that took it.
	Job           string
	Epoch, Number int64
}

// Commit is the output that a CommittingSink is to make visible in one step.
type Commit[C any] struct {
	// Checkpoint is the one that the output belongs to.
	Checkpoint CheckpointID
	// Prepared is in order of subtask, and within a subtask in order of writing.
	Prepared []C
	// First is set for the job's first commit, and not again in resumed runs
	// unless to repeat that commit.
	First bool
	// Closed is set if the writers will prepare nothing after these pieces: the
	// input has ended, the job is stopping, or a later run is recovering.
	Closed bool
	// Last is set when the input has ended and the output is complete.
	Last bool
}
