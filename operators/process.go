package operators

import (
	"errors"
	"time"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
)

// Processor is a function of a key's records and timers. It keeps what it must
// remember in a Value, List or Map state, declared with Uses. An error fails the job.
type Processor[K, T, O any] struct {
	OnRecord func(c *Context[K, O], record T) error
	// OnTimer is needed if timers are set.
	OnTimer func(c *Context[K, O], timer Timer) error
}

// Timer is a timer that has fired.
type Timer struct {
	At time.Time
	// ProcessingTime is set for one from SetProcessingTimer.
	ProcessingTime bool
}

// Process runs a Processor for each key.
//
// In streaming mode it is given records as they arrive, late ones too, unless
// InTimeOrder is set. In batch mode it is given each key's records in time
// order. When the input ends, every timer still set fires.
func Process[E dataflow.Extent, K, T, O any](in Keyed[E, K, T], processor Processor[K, T, O], options ...dataflow.Option) dataflow.Flow[E, O] {
	return ProcessWith(in, same(processor), options...)
}

// ProcessWith is Process with a Processor made for each subtask.
func ProcessWith[E dataflow.Extent, K, T, O any](in Keyed[E, K, T], open func(*dataflow.Subtask) (Processor[K, T, O], error), options ...dataflow.Option) dataflow.Flow[E, O] {
	return dataflow.Flow[E, O](userProcess("Process", options, open, in.keyed))
}

func userProcess[K, T, O any](name string, options []dataflow.Option, open func(*dataflow.Subtask) (Processor[K, T, O], error), inputs ...keyed[K, T]) build.Flow[O] {
	var order order
	config, used := configure(inputs[0].flow.Env(), name, build.Apply(&order, options))
	p := newProcess[K, T, O]("process", config, order == byTime, inputs...)
	p.use(used...)
	return p.run(func(c *Context[K, O]) (Processor[K, T, O], error) {
		processor, err := open(subtaskOf(c.state.c))
		if err == nil && processor.OnRecord == nil {
			err = errors.New("the Processor has no OnRecord")
		}
		return processor, err
	})
}

// order is the order in which a streaming operator takes a key's records.
type order uint8

const (
	byDefault order = iota
	byTime
	byArrival
)

// InTimeOrder holds each record back until the watermark reaches it, so that a
// key's records and timers come in the order of their event times, as in batch
// mode, however splits and subtasks interleave. A late record comes at once.
func InTimeOrder() dataflow.Option {
	return dataflow.NewOption("InTimeOrder", func(o *order) { *o = byTime })
}

// InArrivalOrder makes an operator that takes records with event time in time
// order take them as they come instead, without waiting for the watermark.
func InArrivalOrder() dataflow.Option {
	return dataflow.NewOption("InArrivalOrder", func(o *order) { *o = byArrival })
}
