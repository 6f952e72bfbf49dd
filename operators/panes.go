package operators

import (
	"math"

	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/codec"
	"github.com/sluice-engine/sluice/internal/eventtime"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/hashtable"
	"github.com/sluice-engine/sluice/internal/state"
	"github.com/sluice-engine/sluice/internal/task"
)

// byGrid adds the operator for tumbling, sliding and calendar windows. Its input
// I is records or partials, and recordOf gives the record of one that is late.
//
//go:noinline
func byGrid[K, T, A, R, I any](w windowing[K, T, A, R], in folding[K, I, A], recordOf func(I) T) build.Flow[Windowed[K, R]] {
	node := build.NewNode(in.flow.Env(), w.config, graph.ClosesEarly)
	node.Kind, node.Parameters = "window", w.parameters()
	routeInto(in.keyed, node, 0)
	results := build.OutputOf[Windowed[K, R]](node, 0, !w.processing)
	panes := build.Declare(node, state.Spec[A]{Name: "panes", Key: state.KeyOf(in.encoding), Ordered: true})
	timers := build.Declare(node, state.Spec[reach]{Name: "timers", Key: panes.Key, Ordered: true})
	keyCodec := build.CodecOf[K](node.Env, "keys of type")
	drops := dropsOf[T](node, w.targets, lateCounter, lateAdvice)
	w.targets.Check(node, build.Drops[T])
	shared := w.kind == slidingKind && w.size > w.slide || w.lateness > 0
	if w.lateness > 0 {
		node.Parameters += " with allowed lateness"
	}

	node.Open = func(c *task.Context) (task.Instance, error) {
		out := results.Output(c)
		g := &gridWindows[K, T, A, R, I]{
			windowing: w, folder: newFolder(c, in, panes), c: c, spec: panes, shared: shared, keyCodec: keyCodec,
			timers: paneTimers[K]{table: state.Open(c.Store(), timers), packer: hashtable.NewKeys(in.encoding)},
			finder: paneFinder{grid: w.grid()}, out: out, emitter: task.NewEmitter(out), dropper: drops.open(c), recordOf: recordOf,
			watermark: c.Watermark,
		}
		if err := c.Store().Load(); err != nil {
			return task.Instance{}, err
		}
		if w.processing {
			g.watermark, g.clock = eventtime.None, newClock(c, g.soonest, g.advance)
		}
		return task.Operator[I]{Push: g.push, Handle: g.handle}.Instance(), nil
	}
	return results
}

// gridWindows keeps an accumulator for each key and pane, under the pane's last
// millisecond. If each pane is one window that fires once, the panes are their
// own timers. Otherwise they are shared: a key has a timer for its next window,
// whose result is merged from its panes, and each firing sets the next timer.
type gridWindows[K, T, A, R, I any] struct {
	windowing[K, T, A, R]
	*folder[K, I, A]
	c         *task.Context
	spec      state.Spec[A]
	keyCodec  *codec.Codec[K]
	timers    paneTimers[K]
	shared    bool
	finder    paneFinder
	watermark int64
	clock     *clock

	out      *task.Output[Windowed[K, R]]
	emitter  *task.Emitter[Windowed[K, R]]
	dropper  *dropper[T]
	recordOf func(I) T
	spaces   []int64
	merged   A
}

func (g *gridWindows[K, T, A, R, I]) push(batch task.Batch[I]) error {
	if g.clock != nil {
		batch.Times = g.clock.stamp(len(batch.Records))
	}
	var earliest int64
	g.spaces, earliest = g.finder.findAll(batch.Times, g.spaces)
	from := 0
	if earliest <= g.watermark || g.size < g.slide {
		for i, pane := range g.spaces {
			first, _, count := g.finder.grid.windows(pane)
			if count > 0 && first.end-1 > g.watermark {
				continue
			}
			if err := g.add(batch.Records[from:i], g.spaces[from:i]); err != nil {
				return err
			}
			if err := g.addBehind(batch.Slice(i, i+1), g.spaces[i:i+1]); err != nil {
				return err
			}
			from = i + 1
		}
	}
	if err := g.add(batch.Records[from:], g.spaces[from:]); err != nil {
		return err
	}
	g.clock.set()
	return g.settle()
}

func (g *gridWindows[K, T, A, R, I]) add(records []I, panes []int64) error {
	if len(records) == 0 {
		return nil
	}
	fresh, err := g.fold(records, panes)
	if !g.shared || err != nil {
		return err
	}
	for _, id := range fresh {
		pane := g.table.Index().Space(id)
		window, slide, count := g.finder.grid.windows(pane)
		fired := int64(0)
		if window.end-1 <= g.watermark {
			fired = (min(g.watermark, 2*eventtime.Max)-window.end+1)/slide + 1
		}
		if fired < count {
			g.timers.add(g.table.Index().Key(id), window.end+fired*slide-1, reach{pane, pane})
		}
	}
	return g.timers.store()
}

// addBehind takes one record that is in no window, or in one that has fired.
func (g *gridWindows[K, T, A, R, I]) addBehind(one task.Batch[I], pane []int64) error {
	window, slide, count := g.finder.grid.windows(pane[0])
	if count == 0 {
		return nil
	}
	if g.closed(window.end + (count-1)*slide) {
		g.dropper.drop(g.recordOf(one.Records[0]), one.Times[0], g.watermark)
		return nil
	}
	if err := g.add(one.Records, pane); err != nil {
		return err
	}
	key := g.keys[0]
	for ; count > 0 && window.end-1 <= g.watermark; count-- {
		if !g.closed(window.end) {
			if err := g.emitMerged(key, g.packer.Pack(g.keys)[0], window, reach{window.start, window.end - 1}, true); err != nil {
				return err
			}
		}
		window = span{window.start + slide, window.end + slide}
	}
	return nil
}

func (g *gridWindows[K, T, A, R, I]) closed(end int64) bool { return end-1+g.lateness <= g.watermark }

func (g *gridWindows[K, T, A, R, I]) emit(key K, window span, accumulator A, late bool) {
	if !g.processing {
		g.emitter.At(window.end - 1)
	}
	g.emitter.Emit(Windowed[K, R]{Key: key, Start: timeOf(window.start), End: timeOf(window.end), Value: g.aggregator.Result(accumulator), Late: late})
}

// emitMerged emits a window from copies of its panes.
func (g *gridWindows[K, T, A, R, I]) emitMerged(key K, packed string, window span, panes reach, late bool) error {
	var empty A
	g.merged = empty
	for at := max(window.start, panes.First); at <= panes.Last; {
		end := g.finder.paneAt(at).end
		id, err := g.table.Get(packed, end-1)
		if err != nil {
			return err
		}
		if at = end; id != state.Absent {
			g.aggregator.Merge(&g.merged, copyOf(g.spec.Values, g.table.Values[id]))
		}
	}
	g.emit(copyOf(g.keyCodec, key), window, g.merged, late) // the key is used again
	return nil
}

func (g *gridWindows[K, T, A, R, I]) handle(event task.Event) (err error) {
	switch event.Kind {
	case task.End, task.Watermark:
		err = g.advance(g.c.Watermark)
	case task.Barrier:
		err = g.timers.storeCarried()
	}
	if err != nil {
		return err
	}
	return g.c.Forward(event)
}

// soonest is when the next window ends. Shared panes go when their last window fires.
func (g *gridWindows[K, T, A, R, I]) soonest() int64 {
	if g.shared {
		return g.timers.soonest()
	}
	return g.table.Soonest()
}

// advance fires the windows that a watermark has passed, and drops the panes that it closes.
func (g *gridWindows[K, T, A, R, I]) advance(watermark int64) (err error) {
	g.watermark = watermark
	if !g.shared {
		err = g.table.TakeDue(watermark, g.out.Limit, g.firePanes)
	} else if err = g.timers.takeDue(watermark, g.out.Limit, g.store, g.fireShared); err == nil {
		err = g.dropClosedPanes()
	}
	if err != nil {
		return err
	}
	return g.settle()
}

func (g *gridWindows[K, T, A, R, I]) firePanes(last int64, ids []int32) error {
	window := g.finder.grid.pane(last)
	keys, err := g.keysAt(g.table.Index(), ids)
	if err != nil {
		return err
	}
	for i, id := range ids {
		g.emit(keys[i], window, g.table.Values[id], false)
	}
	return g.c.Task.Context().Err()
}

// fireShared emits a window for some keys, and sets a timer for the next if that has any of their panes.
func (g *gridWindows[K, T, A, R, I]) fireShared(last int64, keys []K, packed []string, panes []reach) error {
	window, slide, _ := g.finder.grid.windows(last)
	g.spaces = task.Resize(g.spaces, len(keys))
	for i := range panes {
		g.spaces[i] = panes[i].Last
	}
	g.table.Prefetch(packed, g.spaces)
	for i, key := range keys {
		if panes[i].Last >= window.start+slide {
			g.timers.carry(key, last+slide, panes[i])
		}
		if err := g.emitMerged(key, packed[i], window, panes[i], false); err != nil {
			return err
		}
	}
	return g.c.Task.Context().Err()
}

func (g *gridWindows[K, T, A, R, I]) dropClosedPanes() error {
	for pane := g.table.Soonest(); pane != math.MaxInt64; pane = g.table.Soonest() {
		if window, slide, count := g.finder.grid.windows(pane); !g.closed(window.end + (count-1)*slide) {
			break
		}
		if err := g.table.TakeDue(pane, g.out.Limit, func(int64, []int32) error { return nil }); err != nil {
			return err
		}
	}
	return nil
}

func (g *gridWindows[K, T, A, R, I]) settle() error {
	if err := g.emitter.Flush(); err != nil {
		return err
	}
	if err := g.dropper.flush(); err != nil {
		return err
	}
	return g.store.Settle()
}
