// Command clicks groups a site's clicks into sessions, with each user's country
// from PostgreSQL, and writes them to Parquet and to a table. docs/tutorial.md
// takes it from here to production.
package main

import (
	"flag"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/jsonl"
	"github.com/sluice-engine/sluice/connectors/kafka"
	"github.com/sluice-engine/sluice/connectors/parquet"
	"github.com/sluice-engine/sluice/connectors/sql"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

const gap, maxDelay = 30 * time.Minute, time.Minute

type click struct {
	User    int64     `json:"user"`
	Page    string    `json:"page"`
	At      time.Time `json:"at"`
	Country string    `json:"-"`
}

type user struct {
	ID      int64 `sql:",key"`
	Country string
}

// session is a row of the output, and also the state of one that is still open.
type session struct {
	UserID  int64     `sql:",key"`
	Started time.Time `sql:",key"`
	Ended   time.Time
	Country string
	Clicks  int64
}

var (
	history   = flag.String("history", "", "files of clicks as JSON Lines, which are read first")
	topic     = flag.String("topic", "", "live clicks, as kafka://BROKER/TOPIC; without it the job is a backfill")
	output    = flag.String("output", "sessions", "the folder for Parquet files, with a subfolder for each day")
	fileFlags = files.Flags(flag.CommandLine)
)

func main() {
	dataflow.Main(func(env *dataflow.Env) error {
		format := jsonl.Of[click](jsonl.Require("user", "at"))
		past := func() dataflow.DataSet[click] {
			return files.Read(env, *history, format, fileFlags, dataflow.ID("history"))
		}
		live := func() dataflow.DataStream[click] {
			return kafka.ReadStream(env, *topic, kafka.Values(format), dataflow.ID("live"))
		}
		switch {
		case *topic == "":
			process(past())
		case *history == "":
			process(live())
		default:
			process(op.Concat(past(), live()))
		}
		return nil
	})
}

func process[E dataflow.Extent](clicks dataflow.Flow[E, click]) {
	db := sql.Open(clicks.Env(), "pgx", "secret:db")
	timed := op.EventTime(clicks, func(c click) time.Time { return c.At }, maxDelay)
	sessions := sessionsOf(sql.Lookup(timed, db, "users", userOf, withCountry))
	byDay := files.Bucket(func(s session) string { return "day=" + s.Started.UTC().Format(time.DateOnly) })
	files.Write(sessions, *output, parquet.Of[session](), byDay, fileFlags, dataflow.ID("parquet"))
	sql.Upsert(sessions, db, "sessions")
}

func userOf(c click) int64 { return c.User }

func withCountry(c click, u *user) click {
	if u != nil {
		c.Country = u.Country
	}
	return c
}

func sessionsOf[E dataflow.Extent](clicks dataflow.Flow[E, click]) dataflow.Flow[E, session] {
	windows := op.Window(op.KeyBy(clicks, userOf), op.Session(gap), op.Aggregator[click, session, session]{
		Add: func(s *session, c click) {
			s.Country, s.Clicks = max(s.Country, c.Country), s.Clicks+1
		},
		Merge: func(s *session, other session) {
			s.Country, s.Clicks = max(s.Country, other.Country), s.Clicks+other.Clicks
		},
		Result: func(s session) session { return s },
	}, dataflow.ID("sessions"))
	return op.Map(windows, func(w op.Windowed[int64, session]) session {
		w.Value.UserID, w.Value.Started, w.Value.Ended = w.Key, w.Start, w.End.Add(-gap)
		return w.Value
	})
}
