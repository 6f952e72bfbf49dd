package dataflow

import "time"

// Source produces records of type T from splits that can be read in parallel.
//
// P is a position: a value that names a split and a place in it. Positions
// travel between processes and are stored in checkpoints, so P must be a type
// that can travel, as records must.
type Source[T, P any] interface {
	// Splits lists the input. It runs in the job's coordinator, before any sink
	// begins.
	Splits(c *Coordinator) ([]Split[P], error)
	// Open starts reading at a position that came from Splits or from
	// Reader.Position, perhaps in another process. Subtasks call it concurrently.
	Open(s *Subtask, at P) (Reader[T, P], error)
}

// GrowingSource is an unbounded Source whose input gains splits while the job
// runs. Its Splits is called again and again.
type GrowingSource interface {
	// ListEvery is the pause between two calls of Splits.
	ListEvery() time.Duration
}

// CheckpointedSource is a Source that tells its input how far the job has come.
type CheckpointedSource[P any] interface {
	// Checkpointed runs in the coordinator once a checkpoint's output is committed,
	// and at the end of a batch job. It is given the positions of the splits that
	// are not finished. An error is only a warning.
	Checkpointed(c *Coordinator, positions []P) error
}

// Split is a piece of a source's input that one subtask reads in order.
type Split[P any] struct {
	// ID names the split in messages. It is unique within the source.
	ID string
	// Input names what the split was cut from, such as a file; it defaults to ID.
	// A job takes the splits of each input once, when the input is first listed.
	Input string
	// Version changes when the input's content does. A job fails, or refuses to
	// resume, if an input that it has taken is listed with another version.
	Version string
	// Start is where reading begins.
	Start P
	// Size is the amount of work, in the unit of Subtask.Progress, or 0 if unknown.
	Size int64
	// Hosts are the machines that hold the data, and Racks theirs, as TaskManagers
	// name them. The rack of a host that has a TaskManager is known anyway.
	Hosts, Racks []string
	// Live marks a split whose Read may wait for data, such as a pipe or a
	// partition of a log. A streaming job reads all its live splits at once, each
	// on a goroutine of its own. Other splits are read in turn, and may be closed
	// and opened again at their position.
	Live bool
}

// Reader reads one split.
type Reader[T, P any] interface {
	// Read fills dst from its start and returns how many records it wrote. At the
	// end of the split it returns io.EOF, with or without records. A Read that
	// waits must return once the subtask's context is done.
	//
	// Report a record that cannot be decoded with Reject. Mark any other error in the
	// input itself with Permanent, or a batch task is retried in vain. To show progress, keep the Subtask and call its Progress.
	//
	// The records become the job's: Read must never again write to memory that
	// they point to.
	Read(dst []T) (n int, err error)
	// Position is where a new reader would go on from, after the records that
	// Read has returned so far.
	Position() P
	Close() error
}
