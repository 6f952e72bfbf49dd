// Package mailbox is a queue that never makes its senders wait, so that two
// event loops can write to each other without deadlock.
package mailbox

import (
	"sync"
	"sync/atomic"
)

// Box holds messages from many senders for one receiver, in order.
type Box[M any] struct {
	mu       sync.Mutex
	messages []M
	filled   atomic.Bool
	wake     chan struct{}
}

// New returns an empty Box.
func New[M any]() *Box[M] { return &Box[M]{wake: make(chan struct{}, 1)} }

// Put adds a message and wakes the receiver.
func (b *Box[M]) Put(message M) {
	b.mu.Lock()
	b.messages = append(b.messages, message)
	b.filled.Store(true)
	b.mu.Unlock()
	b.Wake()
}

// Wake wakes the receiver without a message.
func (b *Box[M]) Wake() {
	select {
	case b.wake <- struct{}{}:
	default:
	}
}

// Woken delivers a value after any Put or Wake since it last did.
func (b *Box[M]) Woken() <-chan struct{} { return b.wake }

// Take removes all messages. It takes no lock when there are none.
func (b *Box[M]) Take() []M {
	if !b.filled.Load() {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	messages := b.messages
	b.messages = nil
	b.filled.Store(false)
	return messages
}

// Serve passes messages to handle until done is closed.
func (b *Box[M]) Serve(done <-chan struct{}, handle func(M)) {
	for {
		select {
		case <-b.wake:
			for _, message := range b.Take() {
				handle(message)
			}
		case <-done:
			return
		}
	}
}
