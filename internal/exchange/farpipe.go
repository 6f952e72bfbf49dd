package exchange

import (
	"encoding/binary"
	"sync"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/link"
	"github.com/sluice-engine/sluice/internal/task"
)

// farCredit is the credit of a channel between workers. It is given back half at
// a time, while the other half is on its way.
const farCredit = 2 * credit

// eventSize is an event's kind, whether it is Whole, and its value.
const eventSize = 2 + 8

// Channel names a pipelined channel.
type Channel struct{ Edge, Producer, Consumer int32 }

func (c Channel) address() address { return address{c.Edge, c.Producer, c.Consumer} }

// farOutlet is a pipelined channel to another worker. Credit may come before its producer has started.
type farOutlet struct {
	at       address
	producer *task.Task
	recycles bool
	encoded  []byte

	mu      sync.Mutex
	conn    *link.Conn
	credits int64
	granted chan struct{}
}

// Outlet returns a producer's end of a channel whose consumer another worker runs.
func (n *Network) Outlet(producer *task.Task, c Channel, settings Settings) Outlet {
	o := n.outlet(c.address())
	o.producer, o.recycles = producer, !settings.rereads()
	return o
}

func (n *Network) outlet(at address) *farOutlet {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.outlets[at] == nil {
		n.outlets[at] = &farOutlet{at: at, granted: make(chan struct{}, 1)}
	}
	return n.outlets[at]
}

func (o *farOutlet) grant(conn *link.Conn, credits int64) {
	o.mu.Lock()
	o.conn, o.credits = conn, o.credits+credits
	o.mu.Unlock()
	select {
	case o.granted <- struct{}{}:
	default:
	}
}

// spend takes a credit and returns where to send, or nil if there is none.
func (o *farOutlet) spend() *link.Conn {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.credits <= 0 {
		return nil
	}
	o.credits--
	return o.conn
}

// Send waits for a credit or until the producer is cancelled.
func (o *farOutlet) Send(message Message) (err error) {
	h, body := head{sendBatch, int64(message.bytes), o.at}, message.frame
	if event := message.Event; event.Kind != 0 {
		h.kind, body = sendEvent, binary.LittleEndian.AppendUint64(append(o.encoded[:0], byte(event.Kind), 0), uint64(event.Value))
		if event.Whole {
			body[1] = 1
		}
	} else if typed := message.typed; typed != nil {
		if o.encoded, err = typed.owner.encode(o.encoded[:0], typed); err != nil {
			return err
		}
		if body = o.encoded; o.recycles {
			typed.owner.recycle(typed)
		}
	}
	conn := o.spend()
	if conn == nil {
		defer o.producer.BackPressured()()
	}
	for ; conn == nil; conn = o.spend() {
		select {
		case <-o.granted:
		case <-o.producer.Context().Done():
			return o.producer.Context().Err()
		}
	}
	h.send(conn, body)
	return nil
}

// farInlet is a pipelined channel from another worker.
type farInlet struct {
	at       address
	from     *peer
	consumer *task.Task
	queue    chan *frame
	// lent holds the last message, and owed counts the credits to give back.
	lent *frame
	owed int64
}

// Inlet returns a consumer's end of a channel whose producer another worker runs.
func (n *Network) Inlet(consumer *task.Task, c Channel, producer control.Peer) Inlet {
	inlet := &farInlet{at: c.address(), from: n.peer(producer), consumer: consumer, queue: make(chan *frame, farCredit)}
	inlet.from.mu.Lock()
	inlet.from.inlets[inlet.at] = inlet
	inlet.from.mu.Unlock()
	inlet.from.send(head{giveCredit, farCredit, inlet.at})
	return inlet
}

// put is false for a frame that is malformed, or was sent without credit.
func (i *farInlet) put(f *frame) bool {
	if f.kind == sendEvent && (len(f.body) != eventSize || !crossesChannels(task.EventKind(f.body[0]))) {
		return false
	}
	select {
	case i.queue <- f:
		i.consumer.Wake()
		return true
	default:
		return false
	}
}

func crossesChannels(kind task.EventKind) bool {
	return kind == task.Watermark || kind == task.Barrier || kind == task.End
}

// Poll ends the task if the connection has broken.
func (i *farInlet) Poll() (Message, bool) {
	if len(i.queue) == 0 {
		select {
		case <-i.from.failed:
			task.Must(i.from.err)
		default:
		}
		return Message{}, false
	}
	i.lent.recycle()
	f := <-i.queue
	if i.lent, i.owed = f, i.owed+1; i.owed == farCredit/2 {
		i.from.send(head{giveCredit, i.owed, i.at})
		i.owed = 0
	}
	if f.kind == sendEvent {
		return Message{Event: task.Event{Kind: task.EventKind(f.body[0]), Whole: f.body[1] == 1, Value: int64(binary.LittleEndian.Uint64(f.body[2:]))}}, true
	}
	i.consumer.RemoteBytes.Add(f.number)
	return Message{frame: f.body}, true
}
