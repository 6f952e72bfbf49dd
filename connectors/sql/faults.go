package sql

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/control"
)

const firstPause, maxPause = 20 * time.Millisecond, 5 * time.Second

// slowAfter is how long a statement goes unanswered before the status says so.
const slowAfter = 2 * time.Second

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

// watch shows a try that takes long, since a lock or a frozen server gives no error.
func (s *session) watch(try func() error) error {
	shown := make(chan func(), 1)
	timer := time.AfterFunc(slowAfter, func() { shown <- s.stall("the database is slow to answer, and may be waiting for a lock") })
	defer func() {
		if !timer.Stop() {
			(<-shown)()
		}
	}()
	return try()
}

// retry repeats a statement while the database is down, and marks any other failure permanent.
func (s *session) retry(try func() error) error {
	began, over := time.Now(), func() {}
	defer func() { over() }()
	show := func(reason string, cause error) {
		over()
		over = s.stall(reason + ": " + strings.Join(strings.Fields(cause.Error()), " "))
	}
	var down, unexplained bool
	for pause := firstPause; ; pause = min(2*pause, maxPause) {
		err := s.watch(try)
		switch {
		case err == nil && down:
			s.logger.Info("the database is back")
			return nil
		case err == nil || control.IsPermanent(err):
			return err
		case s.ctx.Err() != nil:
			return s.ctx.Err()
		case isAmong(err, collisions):
			show("a statement is being repeated", err)
		case isOutage(err):
			if unexplained = false; !down {
				s.logger.Warn(fmt.Sprintf("waiting up to %v for the database", s.patience), "cause", err)
			}
			down = true
			show("the database is down", err)
			s.disconnect()
		case stateOf(err) != "" && (stateOf(err) != stalePlan || unexplained):
			return dataflow.Permanent(err)
		case !unexplained: // drivers have words of their own for a connection that is gone
			unexplained = true
		case s.PingContext(s.ctx) == nil:
			return dataflow.Permanent(unsendable{err})
		default:
			return fmt.Errorf("the database cannot be used: %s", err.Error())
		}
		if time.Since(began) > s.patience {
			// Not %w: an io.EOF among the causes would pass for the end of the input.
			return fmt.Errorf("the database has failed for %v: %s", s.patience, err.Error())
		}
		select {
		case <-time.After(pause/2 + rand.N(pause/2)):
		case <-s.ctx.Done():
		}
	}
}
