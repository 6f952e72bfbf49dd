package values

import (
	"slices"
	"sync"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/graph"
)

// Collected is the records that a job has committed to Collect.
type Collected[T any] struct {
	mu      sync.Mutex
	records []T
	seen    map[pieceID]bool
}

// Collect gathers a flow in the calling program, which must have room for it.
// Read it once dataflow.Run or dataflow.Main has returned.
func Collect[E dataflow.Extent, T any](flow dataflow.Flow[E, T], options ...dataflow.Option) *Collected[T] {
	collected := &Collected[T]{seen: map[pieceID]bool{}}
	inClient := dataflow.NewOption("Collect", func(c *build.Config) { c.Traits |= graph.Collects })
	dataflow.WriteCommitted(flow, collector[T]{collected}, append(named("Collect", options), inClient)...)
	return collected
}

// Records returns what has been committed: everything, once the job has
// succeeded. Each commit's records are in order of subtask.
func (c *Collected[T]) Records() []T {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.records)
}

type pieceID struct {
	Run             dataflow.RunID
	Subtask, Serial int
}

type piece[T any] struct {
	ID      pieceID
	Records []T
}

type collector[T any] struct{ *Collected[T] }

func (collector[T]) Begin(*dataflow.Coordinator) error { return nil }

func (collector[T]) Abort(*dataflow.Coordinator) error { return nil }

func (collector[T]) Open(s *dataflow.Subtask) (dataflow.PreparingWriter[T, piece[T]], error) {
	return &piece[T]{ID: pieceID{Run: s.Run(), Subtask: s.Index()}}, nil
}

func (c collector[T]) Commit(_ *dataflow.Coordinator, commit dataflow.Commit[piece[T]]) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range commit.Prepared {
		if !c.seen[p.ID] {
			c.seen[p.ID], c.records = true, append(c.records, p.Records...)
		}
	}
	return nil
}

func (p *piece[T]) Write(batch []T) error {
	p.Records = append(p.Records, batch...)
	return nil
}

func (p *piece[T]) Prepare() ([]piece[T], error) {
	if len(p.Records) == 0 {
		return nil, nil
	}
	whole := *p
	p.ID.Serial, p.Records = p.ID.Serial+1, nil
	return []piece[T]{whole}, nil
}

func (p *piece[T]) Close() error { return nil }
