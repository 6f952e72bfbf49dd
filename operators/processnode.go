package operators

import (
	"slices"

	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/hashtable"
	"github.com/sluice-engine/sluice/internal/state"
	"github.com/sluice-engine/sluice/internal/task"
)

// keyedHost is what a Handle needs of a process function's node.
type keyedHost struct {
	key   state.Key
	timed bool
	// openers make each handle's part of a subtask.
	openers []opener
	// keepsStrings is set if any state can hold a string.
	keepsStrings bool
}

type opener struct {
	handle Handle
	open   func(*scope) any
}

func (h *keyedHost) bind(handle Handle, open func(*scope) any) {
	h.openers = append(h.openers, opener{handle, open})
}

// isKeyed fails the job unless the host is a process function.
func (h host) isKeyed(what string) bool {
	if h.keyed == nil {
		h.node.Env.Failf("%s cannot use %s: that needs op.Process or op.Connect", h.node.Name, what)
	}
	return h.keyed != nil
}

// process is the node of a process function. Sessions, count windows, interval
// joins and the running operators are process functions too.
type process[K, T, O any] struct {
	keyedHost
	node    *build.Node
	inputs  []keyed[K, T]
	ordered bool
}

// newProcess adds the node. Ordered makes it take records in time order when streaming.
func newProcess[K, T, O any](kind string, config build.Config, ordered bool, inputs ...keyed[K, T]) *process[K, T, O] {
	p := &process[K, T, O]{node: build.NewNode(inputs[0].flow.Env(), config, graph.Spills), inputs: inputs}
	p.node.Kind, p.key = kind, state.KeyOf(inputs[0].encoding)
	p.timed = slices.ContainsFunc(inputs, func(in keyed[K, T]) bool { return in.flow.Timed() })
	p.ordered = ordered && p.timed
	routeInto(inputs[0], p.node, 0)
	for _, in := range inputs[1:] {
		routeInto(in, p.node, p.node.NextInput())
	}
	return p
}

func (p *process[K, T, O]) use(used ...Handle) { handles(used).attach(host{p.node, &p.keyedHost}) }

// run finishes the node. Open is given a subtask's Context before it has a key.
//
//go:noinline
func (p *process[K, T, O]) run(open func(*Context[K, O]) (Processor[K, T, O], error)) build.Flow[O] {
	results := build.OutputOf[O](p.node, 0, p.timed)
	eventTimers := build.Declare(p.node, state.Spec[struct{}]{Name: "(timers)", Key: p.key, Ordered: true})
	clockTimers := build.Declare(p.node, state.Spec[struct{}]{Name: "(processing timers)", Key: p.key, Ordered: true})
	var waiting state.Spec[[]T]
	if p.ordered {
		waiting = build.Declare(p.node, state.Spec[[]T]{Name: "(waiting records)", Key: p.key, Ordered: true})
	}
	in := p.inputs[0]
	p.node.Open = func(c *task.Context) (instance task.Instance, err error) {
		r := &runner[K, T, O]{keyed: in, packer: hashtable.NewKeys(in.encoding), detacher: newDetacher(in.flow.Codec(), p.keepsStrings || p.ordered)}
		r.emitter = task.NewEmitter(results.Output(c))
		r.state = scope{
			c: c, turn: 1, timed: p.timed, watermark: c.Watermark, feeds: map[int]any{}, flushers: []func() error{r.emitter.Flush},
			eventTimers: state.Open(c.Store(), eventTimers), clockTimers: state.Open(c.Store(), clockTimers),
		}
		if p.ordered {
			r.waiting = state.Open(c.Store(), waiting)
		}
		for _, o := range p.openers {
			r.state.bindings = append(r.state.bindings, binding{o.handle, o.open(&r.state)})
		}
		if r.processor, err = open(&r.Context); err != nil {
			return instance, err
		}
		if err := c.Store().Load(); err != nil {
			return instance, err
		}
		r.start()
		instance = task.Instance{Inputs: make([]any, len(p.inputs)+len(r.state.feeds)), Handle: r.handle}
		for input := range instance.Inputs {
			if instance.Inputs[input] = r.push; input >= len(p.inputs) {
				instance.Inputs[input] = r.state.feeds[input]
			}
		}
		return instance, nil
	}
	return results
}
