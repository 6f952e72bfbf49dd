package task

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/sluice-engine/sluice/internal/site"
)

// Failure is an error together with the operator that it came from.
type Failure struct {
	Operator string
	Err      error
}

func (f *Failure) Error() string { return fmt.Sprintf("%v\n  in %s", f.Err, f.Operator) }

func (f *Failure) Unwrap() error { return f.Err }

// blame names the operator in an error, unless one further down is named already.
func (c *Context) blame(err error) error {
	if err == nil || c == nil {
		return err
	}
	if _, named := errors.AsType[*Failure](err); named {
		return err
	}
	return &Failure{Operator: fmt.Sprintf("%s, subtask %d", c.Node, c.Subtask()), Err: err}
}

// PanicError is a panic that was caught.
type PanicError struct {
	Value any
	// Site is the innermost line of user code, if any was running.
	Site  string
	Stack []byte
}

func (p *PanicError) Error() string {
	if p.Site == "" {
		return fmt.Sprintf("panic: %v", p.Value)
	}
	return fmt.Sprintf("panic at %s: %v", p.Site, p.Value)
}

func (p *PanicError) Unwrap() error {
	err, _ := p.Value.(error)
	return err
}

// unwinding carries an error up through user code that cannot return one.
type unwinding struct{ err error }

// Must ends the task with err, unless that is nil. It is for code that user code
// calls and that has no error to return.
func Must(err error) {
	if err != nil {
		panic(unwinding{err})
	}
}

// Recovered turns the result of recover into an error. It must be called from
// the deferred function, while the panicking stack is still there.
func Recovered(value any) error {
	if u, ok := value.(unwinding); ok {
		return u.err
	}
	return &PanicError{Value: value, Site: site.OfUser(), Stack: debug.Stack()}
}

// Guard runs user code and turns a panic into an error.
func Guard(run func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = Recovered(value)
		}
	}()
	return run()
}
