package sql

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"regexp"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/control"
)

// session is one goroutine's use of a Database.
type session struct {
	*sql.DB
	ctx      context.Context
	patience time.Duration
	logger   *slog.Logger
	stall    func(reason string) (over func())
}

// connect returns a session, which its caller closes.
func (db *Database) connect(ctx context.Context, logger *slog.Logger) (*session, error) {
	dataSource, err := db.dataSource()
	if err != nil {
		return nil, err
	}
	// A driver would take a part of the password for the host, and show it in errors.
	if regexp.MustCompile(`^\w+://[^/@]*[/@][^?]*@`).MatchString(dataSource) {
		return nil, dataflow.Permanent(errors.New("the database's URL has an @ out of place: within a name or a password, write @ as %40 and / as %2F"))
	}
	pool, err := sql.Open(db.driver, dataSource)
	if err != nil {
		return nil, dataflow.Permanent(err)
	}
	pool.SetMaxOpenConns(1)
	return &session{pool, ctx, db.patience, logger, func(string) func() { return func() {} }}, nil
}

// connectFrom returns a session whose outages are in a subtask's status.
func (db *Database) connectFrom(subtask *dataflow.Subtask) (*session, error) {
	s, err := db.connect(subtask.Context(), subtask.Logger())
	if err == nil {
		s.stall = subtask.Stall
	}
	return s, err
}

// disconnect has the next statement connect anew, since after a failover the address may be another server's.
func (s *session) disconnect() {
	s.SetMaxIdleConns(0)
	s.SetMaxIdleConns(1)
}

// query passes each row to take, after a call of begin for each try.
func (s *session) query(text string, args []any, begin func(), take func(*sql.Rows) error) error {
	return s.retry(func() error {
		begin()
		rows, err := s.QueryContext(s.ctx, text, args...)
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			if err := take(rows); err != nil {
				return dataflow.Permanent(err)
			}
		}
		return rows.Err()
	})
}

func (s *session) exec(text string, args ...any) error {
	return s.retry(func() error {
		_, err := s.ExecContext(s.ctx, text, args...)
		return err
	})
}

const firstPause, maxPause = 20 * time.Millisecond, 5 * time.Second

// slowAfter is how long a statement goes unanswered before the status says so.
const slowAfter = 2 * time.Second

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
