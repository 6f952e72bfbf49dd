package yarnrpc

import (
	"errors"
	"slices"
	"strings"

	"github.com/sluice-engine/sluice/internal/hadoop/ipc"
)

// The errors that a caller can act on, for errors.Is.
var (
	ErrNoApplication = errors.New("the ResourceManager knows no such application")
	ErrNotRegistered = errors.New("the application master is not registered")
	ErrAttemptOver   = errors.New("the application's attempt is over")
	ErrUnreachable   = errors.New("YARN cannot be reached")
)

// marked is an error that is also one of the above, whose words it has no need of.
type marked struct{ cause, kind error }

func (m marked) Error() string   { return m.cause.Error() }
func (m marked) Unwrap() []error { return []error{m.cause, m.kind} }

func threw(err error, classes ...string) bool {
	e, ok := errors.AsType[*ipc.Exception](err)
	return ok && slices.Contains(classes, e.Class)
}

// said is for the exceptions that only their words tell apart.
func said(err error, words string) bool {
	e, ok := errors.AsType[*ipc.Exception](err)
	return ok && strings.Contains(e.Message, words)
}

// mayPass tells whether a later call, or one to another server, may fare better.
func mayPass(err error) bool {
	if _, ok := errors.AsType[*ipc.Exception](err); ok {
		// The handlers of a server that is stopping are interrupted.
		return threw(err, "StandbyException", "RetriableException", "NMNotYetReadyException", "InterruptedException", "InterruptedIOException") ||
			said(err, "java.lang.InterruptedException")
	}
	return err != nil && !errors.Is(err, ipc.ErrAuthentication) && !errors.Is(err, errClosed)
}
