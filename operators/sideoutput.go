package operators

import (
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/task"
)

// SideOutput is a further output of an operator, of any type. A process function
// declares it with Uses and emits to it; DroppedTo gives it what an operator drops.
type SideOutput[T any] struct {
	_ [0]func() // not comparable, so that it can gain any field
	_ byte      // so that each has its own address
}

// sideFlows are the flows that make up each of one job's side outputs.
type sideFlows[T any] map[*SideOutput[T]][]build.Flow[T]

func (s *SideOutput[T]) include(flow build.Flow[T]) {
	all := build.Shared[sideFlows[T]](flow.Env())
	if *all == nil {
		*all = sideFlows[T]{}
	}
	(*all)[s] = append((*all)[s], flow)
}

// NewSideOutput returns a SideOutput that no operator has yet.
func NewSideOutput[T any]() *SideOutput[T] { return &SideOutput[T]{} }

// Side is the records that operators added so far send to a side output. Of is
// the main output of one of them.
func Side[E dataflow.Extent, U, T any](of dataflow.Flow[E, U], side *SideOutput[T]) dataflow.Flow[E, T] {
	env := build.Flow[U](of).Env()
	flows := (*build.Shared[sideFlows[T]](env))[side]
	if len(flows) == 0 {
		env.Failf("no operator has this side output: pass it to one with op.Uses or op.DroppedTo")
		return dataflow.Flow[E, T](build.OutputOf[T](build.NewNode(env, build.Config{}, 0), 0, false))
	}
	all := flows[0]
	for _, flow := range flows[1:] {
		all = all.Union(flow)
	}
	return dataflow.Flow[E, T](all)
}

// Emit sends a record to the side output, at the time of the record or timer being handled.
func (s *SideOutput[T]) Emit(in Scope, record T) {
	scope := in.scope()
	emitter := scope.bound(s).(*task.Emitter[T])
	scope.stamp(emitter)
	emitter.Emit(record)
}

func (s *SideOutput[T]) addTo(node *build.Node, timed bool) build.Flow[T] {
	flow := build.OutputOf[T](node, node.NextOutput(), timed)
	s.include(flow)
	return flow
}

func (s *SideOutput[T]) attach(to host) {
	if !to.isKeyed("a side output") {
		return
	}
	flow := s.addTo(to.node, to.keyed.timed)
	to.keyed.bind(s, func(in *scope) any {
		emitter := task.NewEmitter(flow.Output(in.c))
		in.flushers = append(in.flushers, emitter.Flush)
		return emitter
	})
}

// DroppedTo sends to a side output the records that an operator would drop: late
// ones, those past a FutureLimit, or a source's dataflow.Malformed ones. They are
// still counted, and have no event time there.
func DroppedTo[T any](side *SideOutput[T]) dataflow.Option {
	target := build.DropTarget{Side: side, AddTo: func(node *build.Node) build.Flow[T] { return side.addTo(node, false) }}
	return dataflow.NewOption("DroppedTo", func(all *build.DropTargets) { *all = append(*all, target) })
}
