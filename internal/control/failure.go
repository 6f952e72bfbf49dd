package control

import (
	"errors"
	"fmt"
)

type permanent struct{ error }

func (p permanent) Unwrap() error { return p.error }

// Permanent marks an error, unless it is nil, as one that trying a batch task again would only repeat.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanent{err}
}

// IsPermanent reports whether Permanent has marked an error or one of its causes.
func IsPermanent(err error) bool {
	_, marked := errors.AsType[permanent](err)
	return marked
}

// Lost is the failure of a process or a connection, rather than of a job's code.
type Lost struct {
	// Worker is set if that worker could not be reached.
	Worker WorkerID
	Cause  string
}

func (l *Lost) Error() string { return l.Cause }

// Lostf returns a Lost that names no worker.
func Lostf(format string, args ...any) error { return &Lost{Cause: fmt.Sprintf(format, args...)} }

// IsLost reports whether an error or one of its causes is a Lost.
func IsLost(err error) bool {
	_, lost := errors.AsType[*Lost](err)
	return lost
}

// Misuse is an error in how a job was started, rather than in what it did.
type Misuse struct{ Err error }

func (m Misuse) Error() string { return m.Err.Error() }

func (m Misuse) Unwrap() error { return m.Err }

// Misusef returns a Misuse.
func Misusef(format string, args ...any) error { return Misuse{fmt.Errorf(format, args...)} }

// IsMisuse reports whether an error or one of its causes is a Misuse.
func IsMisuse(err error) bool {
	_, misused := errors.AsType[Misuse](err)
	return misused
}

// Portable is an error on its way between processes: its text, and what
// callers ask of its causes.
type Portable struct {
	Text                          string
	Permanent, Superseded, Misuse bool
	Lost                          *Lost
}

// Port returns an error as a Portable, or nil for nil.
func Port(err error) error {
	if err == nil {
		return nil
	}
	lost, _ := errors.AsType[*Lost](err)
	return &Portable{err.Error(), IsPermanent(err), errors.Is(err, ErrSuperseded), IsMisuse(err), lost}
}

func (p *Portable) Error() string { return p.Text }

func (p *Portable) Unwrap() (causes []error) {
	text := errors.New(p.Text)
	if p.Permanent {
		causes = append(causes, Permanent(text))
	}
	if p.Superseded {
		causes = append(causes, ErrSuperseded)
	}
	if p.Misuse {
		causes = append(causes, Misuse{text})
	}
	if p.Lost != nil {
		causes = append(causes, p.Lost)
	}
	return causes
}
