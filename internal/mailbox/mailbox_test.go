package mailbox

import (
	"slices"
	"sync"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestSendersNeverWait(t *testing.T) {
	box := New[int]()
	box.Put(1)
	box.Wake()
	box.Put(2)
	<-box.Woken()
	if got := box.Take(); !slices.Equal(got, []int{1, 2}) || box.Take() != nil || len(box.Woken()) != 0 {
		t.Errorf("got %v", got)
	}
}

func TestEachSendersMessagesArriveOnceAndInOrder(t *testing.T) {
	const senders, each = 4, 5000
	type message struct{ sender, serial int }
	box, done := New[message](), make(chan struct{})
	var sending sync.WaitGroup
	for sender := range senders {
		sending.Go(func() {
			for serial := range each {
				box.Put(message{sender, serial})
			}
		})
	}
	var next [senders]int
	left := senders * each
	box.Serve(done, func(m message) {
		if m.serial != next[m.sender] {
			t.Errorf("got %v, want serial %d", m, next[m.sender])
		}
		next[m.sender]++
		if left--; left == 0 {
			close(done)
		}
	})
	sending.Wait()
}

func TestAHandlerCanWriteToItsOwnBox(t *testing.T) {
	box, done := New[int](), make(chan struct{})
	var got []int
	box.Put(3)
	box.Serve(done, func(n int) {
		if got = append(got, n); n == 0 {
			close(done)
		} else {
			box.Put(n - 1)
		}
	})
	if !slices.Equal(got, []int{3, 2, 1, 0}) {
		t.Errorf("got %v", got)
	}
}
