package ipc

import (
	"errors"
	"fmt"
	"strings"

	"github.com/sluice-engine/sluice/internal/hadoop/wire"
)

// ErrAuthentication is wrapped when the two sides have no way of authenticating in common,
// or the server cannot prove itself. A token that the server refuses gives an *Exception.
var ErrAuthentication = errors.New("cannot authenticate")

func kerberosError() error {
	return fmt.Errorf("%w: the server insists on Kerberos, which Sluice does not support", ErrAuthentication)
}

// Exception is what a server has thrown.
type Exception struct {
	// Class is the Java class without its package.
	Class string
	// Message is one line.
	Message string
}

// NewException takes a class's full name, and a message that a stack trace may follow.
func NewException(class, message string) *Exception {
	line, _, _ := strings.Cut(strings.TrimLeft(message, "\r\n"), "\n")
	if line = strings.TrimPrefix(line, class+": "); line == class || strings.HasPrefix(line, "\tat ") {
		line = ""
	}
	return &Exception{Class: class[strings.LastIndexAny(class, ".$")+1:], Message: strings.TrimSpace(line)}
}

func (e *Exception) Error() string {
	if e.Class == "" || e.Message == "" {
		return e.Class + e.Message
	}
	return e.Class + ": " + e.Message
}

func thrown(header wire.Message) error {
	e := NewException(header.Text(4), header.Text(5))
	if *e == (Exception{}) {
		return wire.ErrMalformed
	} else if _, offered, ok := strings.Cut(e.Message, "authentication is not enabled"); ok && strings.Contains(offered, "KERBEROS") {
		return kerberosError()
	}
	return e
}
