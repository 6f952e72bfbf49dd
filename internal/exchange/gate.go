package exchange

import (
	"github.com/sluice-engine/sluice/internal/eventtime"
	"github.com/sluice-engine/sluice/internal/task"
)

// Gate merges a task's input channels. Its watermark is the lowest of theirs,
// and it aligns barriers: a channel that has delivered one is not read again
// until every other has delivered it too, or ended.
type Gate struct {
	signal    func(task.Event) error
	channels  []channel
	turn      int
	open      int
	announced bool
	timed     bool
	watermark int64
	// barrier is the newest seen, and waiting how many channels have delivered it.
	barrier task.Event
	waiting int
}

type channel struct {
	inlet     Inlet
	receive   Receiver
	watermark int64
	// whole is set for a stored channel that is read to its end before the next,
	// which keeps records in order of their producers.
	whole bool
	held  bool
	ended bool
}

// NewGate returns a gate with no channels, which sends its events to signal.
func NewGate(signal func(task.Event) error) *Gate {
	return &Gate{signal: signal, watermark: eventtime.None}
}

// Add gives the gate one more channel, before its first Step. A channel whose
// records have no time does not hold the watermark back.
func (g *Gate) Add(inlet Inlet, receive Receiver, timed bool) {
	stored, _ := inlet.(*storeInlet)
	c := channel{inlet: inlet, receive: receive, watermark: eventtime.End, whole: stored != nil && stored.watermarks == nil}
	if timed {
		c.watermark, g.timed = eventtime.None, true
	}
	g.channels = append(g.channels, c)
	g.open++
}

// Step takes one message, from each channel in turn.
func (g *Gate) Step() (task.Progress, error) {
	if !g.announced {
		g.announced = true
		return task.Worked, g.announce()
	}
	if g.open == 0 {
		return task.Ended, nil
	}
	for range g.channels {
		index := g.turn
		g.turn = (g.turn + 1) % len(g.channels)
		if c := &g.channels[index]; !c.held && !c.ended {
			if message, ok := c.inlet.Poll(); ok {
				if c.whole {
					g.turn = index
				}
				return task.Worked, g.take(index, message)
			}
		}
	}
	return task.Dry, nil
}

// announce makes each channel a split, for event time that is assigned after an exchange.
func (g *Gate) announce() error {
	for index := range g.channels {
		if err := g.signal(task.Event{Kind: task.SplitAdded, Value: int64(index)}); err != nil {
			return err
		}
	}
	return nil
}

func (g *Gate) take(index int, message Message) error {
	c := &g.channels[index]
	switch event := message.Event; event.Kind {
	case task.Watermark:
		c.watermark = event.Value
		return g.advance()
	case task.Barrier:
		if event.Value > g.barrier.Value {
			// A newer barrier means that the one being aligned was given up.
			g.release()
			g.barrier = event
		} else if event.Value < g.barrier.Value {
			return nil
		}
		c.held = true
		g.waiting++
		return g.align()
	case task.End:
		c.ended, c.watermark = true, eventtime.End
		g.open--
		if err := g.signal(task.Event{Kind: task.SplitDone, Value: int64(index)}); err != nil {
			return err
		}
		if err := g.advance(); err != nil {
			return err
		}
		return g.align()
	default:
		return c.receive(message, index)
	}
}

func (g *Gate) advance() error {
	if g.open == 0 || !g.timed {
		return nil
	}
	lowest := int64(eventtime.End)
	for i := range g.channels {
		lowest = min(lowest, g.channels[i].watermark)
	}
	if lowest <= g.watermark {
		return nil
	}
	g.watermark = lowest
	return g.signal(task.Event{Kind: task.Watermark, Value: lowest})
}

func (g *Gate) align() error {
	if g.waiting == 0 || g.waiting < g.open {
		return nil
	}
	g.release()
	return g.signal(g.barrier)
}

func (g *Gate) release() {
	for i := range g.channels {
		g.channels[i].held = false
	}
	g.waiting = 0
}
