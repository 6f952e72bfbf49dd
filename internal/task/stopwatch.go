package task

import (
	"sync"
	"time"
)

// stopwatch charges each moment of a task's life to one account: an operator's,
// or that of a kind of waiting. It is read twice a batch, and never for a record.
type stopwatch struct {
	started time.Time

	mu sync.Mutex // guards the accounts too
	// account has been running since that time after started.
	account *time.Duration
	since   time.Duration
}

// charge starts an account, and returns the one that it has stopped.
func (s *stopwatch) charge(account *time.Duration) (stopped *time.Duration) {
	s.mu.Lock()
	now := time.Since(s.started)
	stopped = s.account
	*stopped += now - s.since
	s.account, s.since = account, now
	s.mu.Unlock()
	return stopped
}

// read returns an account's total at a time, and how long it has been running if it is. The caller holds mu.
func (s *stopwatch) read(account *time.Duration, now time.Duration) (total, running time.Duration) {
	if account == s.account {
		running = now - s.since
	}
	return *account + running, running
}

// switchTo makes an operator the one whose code is running, and returns the one that was.
func (t *Task) switchTo(c *Context) (caller *Context) {
	caller, t.current = t.current, c
	t.watch.charge(&c.own)
	return caller
}

// wait charges the time until it is over to an account that is no operator's.
func (t *Task) wait(account *time.Duration) (over func()) {
	stopped := t.watch.charge(account)
	return func() { t.watch.charge(stopped) }
}

// BackPressured counts the time until it is over as spent waiting for a consumer.
func (t *Task) BackPressured() (over func()) { return t.wait(&t.blocked) }
