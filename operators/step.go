package operators

import (
	"slices"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/task"
)

// Handle is something made outside an operator that the operator's function
// uses: a BroadcastSet or, in a process function, a state or a side output.
type Handle interface {
	attach(host)
}

// host is the operator that a Handle is attached to.
type host struct {
	node *build.Node
	// keyed is set for a process function.
	keyed *keyedHost
}

type handles []Handle

// Uses declares the handles that an operator's function uses.
func Uses(used ...Handle) dataflow.Option {
	return dataflow.NewOption("Uses", func(all *handles) { *all = append(*all, used...) })
}

// configure reads the options of an operator that can use handles.
func configure(env *build.Env, name string, options []dataflow.Option) (build.Config, handles) {
	var used handles
	config := build.Configure(env, name, build.Apply(&used, options))
	return config, used
}

func (all handles) attach(to host) {
	for _, handle := range all {
		handle.attach(to)
	}
}

// perRecord adds an operator that holds nothing back between batches.
func perRecord[E dataflow.Extent, T, U any](in dataflow.Flow[E, T], name string, options []dataflow.Option, open func(*dataflow.Subtask, *task.Output[U]) (func(task.Batch[T]) error, error)) dataflow.Flow[E, U] {
	flow := build.Flow[T](in)
	config, used := configure(flow.Env(), name, options)
	nodes, out := build.PerRecord(flow, config, func(c *task.Context, out *task.Output[U]) (task.Operator[T], error) {
		push, err := open(subtaskOf(c), out)
		return task.Operator[T]{Push: push}, err
	})
	for _, node := range nodes {
		used.attach(host{node: node})
	}
	return dataflow.Flow[E, U](out)
}

// same makes one function serve every subtask.
func same[F any](f F) func(*dataflow.Subtask) (F, error) {
	return func(*dataflow.Subtask) (F, error) { return f, nil }
}

func subtaskOf(c *task.Context) *dataflow.Subtask { return (*dataflow.Subtask)(c.Handle()) }

func contextOf(s *dataflow.Subtask) *task.Context { return (*task.Handle)(s).Context() }

// withTraits adds to the options of an operator what the planner must know of it.
func withTraits(traits graph.Traits, options ...dataflow.Option) []dataflow.Option {
	return append(slices.Clip(options), dataflow.NewOption("", func(c *build.Config) { c.Traits |= traits }))
}

// atEnd is the Handle of an operator that does its work, or the last of it, when its input has ended.
func atEnd(c *task.Context, finish func() error) func(task.Event) error {
	return func(event task.Event) error {
		if event.Kind == task.End {
			if err := finish(); err != nil {
				return err
			}
		}
		return c.Forward(event)
	}
}
