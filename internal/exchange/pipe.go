package exchange

import (
	"github.com/sluice-engine/sluice/internal/task"
)

// credit is how many messages a producer may be ahead of its consumer. It is
// small so that a barrier soon gets through a channel under back-pressure.
const credit = 4

// Pipe is a pipelined channel between two tasks of one process.
type Pipe struct {
	queue              chan Message
	producer, consumer *task.Task
}

// NewPipe returns an empty Pipe.
func NewPipe(producer, consumer *task.Task) *Pipe {
	return &Pipe{queue: make(chan Message, credit), producer: producer, consumer: consumer}
}

// Send waits until the message fits or the producer is cancelled.
func (p *Pipe) Send(message Message) error {
	select {
	case p.queue <- message:
	default:
		defer p.producer.BackPressured()()
		select {
		case p.queue <- message:
		case <-p.producer.Context().Done():
			return p.producer.Context().Err()
		}
	}
	p.consumer.Wake()
	return nil
}

// Poll returns the next message if there is one now.
func (p *Pipe) Poll() (Message, bool) {
	select {
	case message := <-p.queue:
		p.consumer.LocalBytes.Add(int64(message.bytes))
		return message, true
	default:
		return Message{}, false
	}
}
