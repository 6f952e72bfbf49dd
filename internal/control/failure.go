package control

import "errors"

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
