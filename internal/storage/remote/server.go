// Package remote is how a store bears with a server that fails: it tries again
// for a bounded time, and then says which server it was.
package remote

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"
)

const (
	// A server that has never answered is more likely misnamed than failing over.
	firstPatience = 10 * time.Second
	patience      = time.Minute
	// grace lets a call go on after its cancellation, so that cleaning up works.
	grace                    = 2 * time.Second
	firstPause, longestPause = 20 * time.Millisecond, time.Second
)

// Server is what the calls to one server know of it. They share one clock for an
// outage, so that a job does not wait it out again at each step.
type Server struct {
	// Name is the subject of the error after an outage.
	Name string

	mu                        sync.Mutex
	answered                  bool
	firstFailure, lastFailure time.Time
	// verdict is the error of an outage that has lasted too long.
	verdict error
}

type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

// Refuse marks an error that another attempt would meet again. Any other may pass.
func Refuse(err error) error { return refusal{err} }

// Call repeats an attempt until it succeeds, fails for good, or patience has run out.
// The attempt's context ends shortly after a ctx that is cancelled during the call.
func Call[T any](ctx context.Context, s *Server, attempt func(context.Context) (T, error)) (T, error) {
	if err := s.recentVerdict(); err != nil {
		var none T
		return none, err
	}
	lenient, cancel := context.WithCancel(context.WithoutCancel(ctx))
	unwatch := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	defer unwatch()
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		began := time.Now()
		result, err := attempt(lenient)
		if _, refused := errors.AsType[refusal](err); refused || err == nil {
			s.noteAnswer()
			return result, err
		} else if lenient.Err() != nil {
			return result, ctx.Err()
		}
		if verdict := s.noteFailure(began, err); verdict != nil {
			return result, verdict
		}
		select {
		case <-ctx.Done():
			return result, ctx.Err()
		case <-time.After(pause/2 + rand.N(pause/2)):
		}
	}
}

// Do is Call for an attempt with no result.
func Do(ctx context.Context, s *Server, attempt func(context.Context) error) error {
	_, err := Call(ctx, s, func(ctx context.Context) (struct{}, error) { return struct{}{}, attempt(ctx) })
	return err
}

// recentVerdict spares the next step of a failing job another attempt, which may take long.
func (s *Server) recentVerdict() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.lastFailure) < longestPause {
		return s.verdict
	}
	return nil
}

func (s *Server) noteAnswer() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answered, s.lastFailure = true, time.Time{}
}

func (s *Server) noteFailure(began time.Time, cause error) (verdict error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if began.Sub(s.lastFailure) > firstPatience { // nobody has watched it since
		s.firstFailure = began
	}
	s.lastFailure, s.verdict = time.Now(), nil
	if length := s.lastFailure.Sub(s.firstFailure); length >= patience || length >= firstPatience && !s.answered {
		// The cause is not wrapped, since a caller would take its timeout or EOF for its own.
		s.verdict = Refuse(fmt.Errorf("%s has been unavailable for %v: %s", s.Name, length.Round(time.Second), cause.Error()))
	}
	return s.verdict
}
