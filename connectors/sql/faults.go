package sql

import (
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
)

// stalePlan is the SQLSTATE of a prepared statement whose table has been altered. The driver then prepares it anew.
const stalePlan = "0A000"

// The SQLSTATE classes and codes of each kind of fault.
var (
	// outages are a lost connection, a lack of resources, a shutdown or start-up, and a standby after a failover.
	outages = []string{"08", "53", "57P01", "57P02", "57P03", "57P05", "25006"}
	// collisions are with another transaction, or with lock_timeout or statement_timeout.
	collisions = []string{"40", "55P03", "57014"}
	// badValues are those that a column's type cannot hold.
	badValues = []string{"22"}
	// badRows are also two rows of one key, a constraint, a view's check, an index's limit, and a trigger's exception.
	badRows = []string{"21", "22", "23", "44", "54000", "P0"}
)

// stateOf is "" for an error that is the driver's or the network's own.
func stateOf(err error) string {
	if coded, ok := errors.AsType[interface {
		error
		SQLState() string
	}](err); ok {
		return coded.SQLState()
	}
	return ""
}

func isAmong(err error, classes []string) bool {
	return slices.ContainsFunc(classes, func(class string) bool { return strings.HasPrefix(stateOf(err), class) })
}

func isOutage(err error) bool {
	if stateOf(err) != "" {
		return isAmong(err, outages)
	}
	_, isNetwork := errors.AsType[net.Error](err)
	return isNetwork || errors.Is(err, driver.ErrBadConn) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// unsendable is a driver's own refusal of a statement, while the database answers others.
type unsendable struct{ error }

func (u unsendable) Unwrap() error { return u.error }

func isUnsendable(err error) bool {
	_, is := errors.AsType[unsendable](err)
	return is
}
