package docs_test

import (
	"errors"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/sluice-engine/sluice/connectors/avro"
	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/jsonl"
	"github.com/sluice-engine/sluice/connectors/kafka"
	"github.com/sluice-engine/sluice/connectors/sql"
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

// build stops short of running a job, and so reaches no server. A job fails for the first reason that it is given.
func build(t *testing.T, define func(*dataflow.Env)) {
	t.Helper()
	t.Setenv("DATABASE", "postgres://127.0.0.1/none")
	built := errors.New("it is built")
	_, err := dataflow.Run(t.Context(), func(env *dataflow.Env) error {
		define(env)
		env.Fail(built)
		return nil
	}, dataflow.WithSecret("db", "env:DATABASE"))
	if !errors.Is(err, built) {
		t.Error(err)
	}
}

type Session struct {
	User string `sql:",key"`
}

func TestKafka(t *testing.T) {
	const from, to, topic = "kafka://broker:9092/a", "kafka://broker:9092/b", "kafka://broker:9092/c"
	build(t, func(env *dataflow.Env) {
		clicks := kafka.ReadStream(env, "kafka://broker:9092/clicks?group=sessions", kafka.Values(jsonl.Of[Click]()))
		sessions := op.Map(clicks, func(c Click) Session { return Session{c.User} })
		kafka.Write(sessions, "kafka://broker:9092/sessions", kafka.AsValues(jsonl.Of[Session]()))
	})
	build(t, func(env *dataflow.Env) {
		const clickSchema = `{"type": "record", "name": "Click", "fields": [{"name": "User", "type": "string"}]}`
		clicks := avro.NewCodec[Click](env, "http://registry:8081", clickSchema)
		read := kafka.ReadStream(env, from, clicks.Values())
		kafka.Write(read, to, clicks.AsValues("copies-value"))
	})
	build(t, func(env *dataflow.Env) {
		format := jsonl.Of[Click]()
		clicks := op.Concat(files.Read(env, "archive", format), kafka.ReadStream(env, topic, kafka.Values(format)))
		values.Discard(clicks)
	})
}

func TestDatabases(t *testing.T) {
	type Click struct{ User int64 }
	type User struct {
		ID      int64 `sql:",key"`
		Country string
		Joined  *time.Time `sql:"created_at"`
	}
	since := noon
	build(t, func(env *dataflow.Env) {
		db := sql.Open(env, "pgx", "secret:db")
		users := sql.Read[User](db, "public.users", sql.Where("created_at >= $1", since))

		clicks := op.Map(users, func(u User) Click { return Click{u.ID} })
		visits := sql.Lookup(clicks, db, "users", func(c Click) int64 { return c.User },
			func(c Click, u *User) Visit { // u is nil if there is no such row
				return Visit{u.Country, c.User}
			})

		sessions := op.Map(visits, func(v Visit) Session { return Session{v.User} })
		rejected := op.NewSideOutput[sql.Rejected[Session]]()
		sql.Upsert(sessions, db, "sessions", op.DroppedTo(rejected))
		files.Write(op.Side(sessions, rejected), "rejected", jsonl.Of[sql.Rejected[Session]]())
	})
}
