//go:build services

package sql_test

import (
	"cmp"
	"crypto/rand"
	stdsql "database/sql"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/sluice-engine/sluice/connectors/sql"
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/services"
	op "github.com/sluice-engine/sluice/operators"
)

func TestMain(m *testing.M) {
	if err := services.Load("postgres"); err != nil {
		panic(err)
	}
	m.Run()
}

// schema is one test's own.
type schema struct {
	*testing.T
	name, url string
}

func newSchema(t *testing.T, statements string) schema {
	name := "s" + strings.ToLower(rand.Text())
	s := schema{t, name, os.Getenv("POSTGRES_URL") + "&search_path=" + name}
	s.exec("CREATE SCHEMA " + name + ";" + statements)
	return s
}

func (s schema) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s schema) connect() *stdsql.DB {
	db, err := stdsql.Open("pgx", s.url)
	s.check(err)
	return db
}

func (s schema) exec(statements string) {
	s.Helper()
	db := s.connect()
	defer db.Close()
	_, err := db.Exec(statements)
	s.check(err)
}

func (s schema) ask(query string) (answer string) {
	s.Helper()
	db := s.connect()
	defer db.Close()
	s.check(db.QueryRow(query).Scan(&answer))
	return answer
}

type definition = func(*dataflow.Env, *sql.Database)

func (s schema) start(define definition, options ...dataflow.RunOption) (*dataflow.Job, error) {
	usual := []dataflow.RunOption{dataflow.WithParallelism(2), dataflow.WithRestarts(0), dataflow.WithLogger(slog.New(slog.NewTextHandler(s.Output(), nil)))}
	return dataflow.Start(s.Context(), func(env *dataflow.Env) error {
		define(env, sql.Open(env, "pgx", s.url))
		return nil
	}, append(usual, options...)...)
}

func (s schema) run(define definition, options ...dataflow.RunOption) (*dataflow.Result, error) {
	job, err := s.start(define, options...)
	if err != nil {
		return nil, err
	}
	return job.Wait()
}

func (s schema) fails(define definition, parts ...string) {
	s.Helper()
	_, err := s.run(define)
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			s.Errorf("the error is %v, want %q in it", err, part)
		}
	}
}

// await has a limit only to keep a broken test from hanging.
func (s schema) await(what string, holds func() bool) {
	s.Helper()
	for began := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Since(began) > 2*time.Minute {
			s.Fatalf("waited in vain for %s", what)
		}
	}
}

func collect[T any](s schema, flow func(*dataflow.Env, *sql.Database) dataflow.DataSet[T], options ...dataflow.RunOption) ([]T, *dataflow.Result) {
	s.Helper()
	var all *values.Collected[T]
	result, err := s.run(func(env *dataflow.Env, db *sql.Database) { all = values.Collect(flow(env, db)) }, options...)
	s.check(err)
	return all.Records(), result
}

func same[T any](s schema, got, want T) {
	s.Helper()
	if diff := gocmp.Diff(want, got); diff != "" {
		s.Fatalf("-want +got:\n%.2000s", diff)
	}
}

type entry struct {
	ID    int64 `sql:",key"`
	Label string
}

const entries = "CREATE TABLE entries (id int PRIMARY KEY, label text CHECK (label <> 'bad'));"

func upserting[R any](table string, rows ...R) definition {
	return func(env *dataflow.Env, db *sql.Database) {
		sql.Upsert(values.Slice(env, rows, dataflow.Parallelism(1)), db, table)
	}
}

func reading[R any](table string, options ...dataflow.Option) definition {
	return func(_ *dataflow.Env, db *sql.Database) { values.Collect(sql.Read[R](db, table, options...)) }
}

func TestRowsOfAnyNamesAndValuesAreReadAsTheyWereUpserted(t *testing.T) {
	type Extra struct {
		Note  *string
		Ratio stdsql.NullFloat64
	}
	type odd struct {
		Name string    `sql:"a\"; --,key"`
		At   time.Time `sql:"select,key"`
		Data []byte
		Extra
		Left int `sql:"-"`
	}
	s := newSchema(t, `CREATE TABLE "Odd ""one""" ("a""; --" text COLLATE "C", "select" timestamptz, data bytea, note text, ratio float8, PRIMARY KEY ("a""; --", "select"))`)
	var want []odd
	for i := range 1500 {
		row := odd{Name: fmt.Sprintf("'); DROP TABLE é $1 %04d", i/7), At: time.UnixMicro(int64(i)), Data: []byte{byte(i)}}
		if i%2 == 0 {
			row.Extra = Extra{new("?"), stdsql.NullFloat64{Float64: float64(i) / 3, Valid: true}}
		}
		want = append(want, row)
	}
	table := s.name + `.Odd "one"`
	_, err := s.run(upserting(table, want...))
	s.check(err)
	for _, batch := range []int{1, 7, 1024} {
		got, result := collect(s, func(_ *dataflow.Env, db *sql.Database) dataflow.DataSet[odd] { return sql.Read[odd](db, table) },
			dataflow.WithBatchSize(batch), dataflow.WithParallelism(3))
		slices.SortFunc(got, func(a, b odd) int { return a.At.Compare(b.At) })
		same(s, got, want)
		same(s, result.Progress, 1)
	}
}

func TestAReadTakesAConditionAndGoesOnFromACheckpoint(t *testing.T) {
	// The keys are far from even.
	s := newSchema(t, entries+"CREATE TABLE copies (LIKE entries INCLUDING ALL); INSERT INTO entries SELECT i*i*i, i % 2 FROM generate_series(-500, 1200) AS i")
	define := func(_ *dataflow.Env, db *sql.Database) {
		sql.Upsert(sql.Read[entry](db, "entries", sql.Where("label = $1 OR id = $2 -- odd", "1", 8)), db, "copies")
	}
	options := []dataflow.RunOption{dataflow.WithMode(dataflow.Streaming), dataflow.WithCheckpoints(t.TempDir(), time.Hour)}
	job, err := s.start(define, append(options, dataflow.WithMaxRate(20))...)
	s.check(err)
	s.await("some rows", func() bool { return job.Status().Read > 0 })
	s.check(job.Stop(t.Context(), ""))
	first, err := job.Wait()
	s.check(err)
	same(s, s.ask("SELECT count(*) FROM copies"), fmt.Sprint(first.Read))
	second, err := s.run(define, append(options, dataflow.WithParallelism(3))...)
	s.check(err)
	same(s, []any{first.Read + second.Read, second.Read > 0, s.ask("SELECT count(*) FROM copies")}, []any{int64(601), true, "601"})
}

func TestWhatDoesNotFitIsNamed(t *testing.T) {
	s := newSchema(t, entries+"CREATE TABLE loose (id int, label text); INSERT INTO loose VALUES (1, 'a'), (1, 'b'), (NULL, 'c'); INSERT INTO entries VALUES (1, 'a'), (2, NULL), (3, 'c')")
	type wide struct {
		entry
		Colour string
	}
	type keyless struct{ ID int }
	lookingUp := func(table string, id int64) definition {
		return func(env *dataflow.Env, db *sql.Database) {
			values.Collect(sql.Lookup(values.Slice(env, []int64{id}), db, table, func(id int64) int64 { return id }, func(int64, *entry) int { return 0 }))
		}
	}
	for _, define := range []definition{reading[entry]("absent"), upserting[entry]("absent"), lookingUp("absent", 1)} {
		s.fails(define, `"absent" does not exist`)
	}
	s.fails(reading[wide]("entries"), `"colour" does not exist`)
	s.fails(upserting[wide]("entries"), `"colour"`)
	s.fails(reading[keyless]("entries"), "tagged")
	s.fails(reading[entry]("loose"), "null or repeated in 2 of its 3 rows")
	s.fails(upserting[entry]("loose"), "no unique or exclusion constraint")
	s.fails(lookingUp("loose", 1), "id=1: several rows have it")
	s.fails(lookingUp("entries", 2), "id=2", "NULL")
	s.exec("CREATE VIEW ratios AS SELECT id, (1 / (id - 1))::text AS label FROM entries")
	s.fails(lookingUp("ratios", 1), "division by zero")
	s.fails(reading[entry]("entries"), "entries, row id=2", "NULL")
	got, _ := collect(s, func(_ *dataflow.Env, db *sql.Database) dataflow.DataSet[entry] {
		return sql.Read[entry](db, "entries", dataflow.SkipMalformed(), dataflow.Parallelism(1))
	})
	same(s, got, []entry{{1, "a"}, {3, "c"}})
	s.url = strings.Replace(s.url, "sluice:", "sluice:wrong", 1)
	s.fails(upserting[entry]("entries"), "password authentication failed")
	s.url = strings.Replace(s.url, "wrong", "wrong@", 1)
	s.fails(upserting[entry]("entries"), "write @ as %40")
}

func TestALookupKeepsOrderAndAsksForAKeyOnce(t *testing.T) {
	s := newSchema(t, "CREATE TABLE places (code char(4), n int, name text, PRIMARY KEY (code, n)); INSERT INTO places SELECT 'a', i, 'p' || i FROM generate_series(0, 99) AS i")
	type key struct {
		Code string
		N    int
	}
	type place struct {
		Code string `sql:",key"`
		N    int    `sql:",key"`
		Name string
	}
	var keys []key
	var want []string
	for i := range 3000 {
		if keys, want = append(keys, key{"a", i % 150}), append(want, fmt.Sprint("p", i%150)); i%150 >= 100 {
			want[i] = "none"
		}
	}
	keys[5].Code, want[5] = "no text has \x00", "none"
	keys[6].N, want[6] = 1<<40, "none"
	for cache, asked := range map[int]int64{1000: 152, 0: 3000} {
		got, result := collect(s, func(env *dataflow.Env, db *sql.Database) dataflow.DataSet[string] {
			return sql.Lookup(values.Slice(env, keys), db, "places", func(k key) key { return k }, func(_ key, p *place) string {
				return cmp.Or(p, &place{Name: "none"}).Name
			}, sql.Cache(cache, time.Hour))
		}, dataflow.WithParallelism(1))
		same(s, got, want)
		same(s, result.Counters["keys looked up in places"], asked)
	}
}

func TestALookupSeesAChangeOnceItsAnswerIsOld(t *testing.T) {
	s := newSchema(t, entries+"CREATE TABLE seen (LIKE entries INCLUDING ALL)")
	job, err := s.start(func(env *dataflow.Env, db *sql.Database) {
		sql.Upsert(sql.Lookup(values.Endless(env, func(int64) int64 { return 1 }), db, "entries", func(id int64) int64 { return id },
			func(id int64, e *entry) entry { return *cmp.Or(e, &entry{id, "none"}) }, sql.Cache(10, 20*time.Millisecond)), db, "seen")
	}, dataflow.WithMaxRate(200), dataflow.WithParallelism(1))
	s.check(err)
	// The table is also altered under the statements that are prepared.
	for _, label := range []string{"none", "new"} {
		s.await(label, func() bool { return s.ask("SELECT coalesce(max(label), '') FROM seen") == label })
		s.exec("ALTER TABLE entries ALTER label TYPE varchar(9); INSERT INTO entries VALUES (1, 'new') ON CONFLICT DO NOTHING")
	}
	s.check(job.Drain(t.Context()))
	_, err = job.Wait()
	s.check(err)
}

func TestARejectedRowFailsTheJobWithItsKeyOrIsSetAside(t *testing.T) {
	s := newSchema(t, entries)
	var rows []entry
	for i := range int64(2000) {
		rows = append(rows, entry{i % 700, fmt.Sprint(i)})
	}
	// The database refuses the first two, and the driver the third.
	rows[1999].Label, rows[3].Label, rows[900].ID = "bad", "\x00", 1<<40
	s.fails(upserting("entries", rows[1500:]...), "entries rejects the row with id=599", "entries_label_check")
	for _, mode := range []dataflow.Mode{dataflow.Batch, dataflow.Streaming} {
		s.exec("TRUNCATE entries")
		got, result := collect(s, func(env *dataflow.Env, db *sql.Database) dataflow.DataSet[entry] {
			all, rejected := values.Slice(env, rows), op.NewSideOutput[sql.Rejected[entry]]()
			sql.Upsert(all, db, "entries", op.DroppedTo(rejected))
			return op.Map(op.Side(all, rejected), func(r sql.Rejected[entry]) entry { return r.Row })
		}, dataflow.WithParallelism(1), dataflow.WithMode(mode))
		same(s, got, []entry{rows[3], rows[900], rows[1999]})
		same(s, result.Counters["rows rejected by entries"], 3)
		// Each key has its last good row.
		same(s, s.ask("SELECT count(*) || ' ' || count(*) FILTER (WHERE label::int < 1300) || ' ' || max(label) FILTER (WHERE id = 599) FROM entries"), "700 1 1299")
	}
}

func TestAStatementThatWaitsForALockIsShown(t *testing.T) {
	s := newSchema(t, entries)
	db, url := s.connect(), s.url
	defer db.Close()
	for setting, reason := range map[string]string{"": "slow to answer", "&statement_timeout=50": "statement timeout"} {
		holder, err := db.Begin()
		s.check(err)
		_, err = holder.Exec("LOCK entries")
		s.check(err)
		s.url = url + setting
		job, err := s.start(upserting("entries", entry{1, "a"}))
		s.check(err)
		s.await(reason, func() bool { return strings.Contains(job.Status().Waiting, reason) })
		s.check(holder.Rollback())
		_, err = job.Wait()
		s.check(err)
	}
}

func TestAConnectionThatHasBecomeReadOnlyIsReplaced(t *testing.T) {
	s := newSchema(t, entries+`CREATE SEQUENCE connections;
		CREATE FUNCTION demote() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			IF nextval('connections') = 1 THEN SET default_transaction_read_only = on; END IF;
			RETURN NEW;
		END $$;
		CREATE TRIGGER demote BEFORE INSERT ON entries FOR EACH ROW EXECUTE FUNCTION demote()`)
	// Three rows go in two statements.
	_, err := s.run(func(env *dataflow.Env, _ *sql.Database) {
		upserting("entries", entry{1, "a"}, entry{2, "b"}, entry{3, "c"})(env, sql.Open(env, "pgx", s.url, sql.Patience(time.Minute)))
	}, dataflow.WithParallelism(1))
	s.check(err)
	same(s, s.ask("SELECT count(*) FROM entries"), "3")
}

func TestADatabaseThatIsDownIsWaitedForAndShown(t *testing.T) {
	s := newSchema(t, entries+"CREATE TABLE copies (LIKE entries INCLUDING ALL); INSERT INTO entries SELECT i, i FROM generate_series(1, 3000) AS i")
	down := make(chan struct{})
	job, err := s.start(func(_ *dataflow.Env, db *sql.Database) {
		read := op.Map(sql.Read[entry](db, "entries"), func(e entry) entry {
			if e.ID%100 == 0 {
				<-down
			}
			return e
		})
		sql.Upsert(sql.Lookup(read, db, "entries", func(e entry) int64 { return 3001 - e.ID }, func(e entry, other *entry) entry { return entry{e.ID, other.Label} }), db, "copies")
	}, dataflow.WithMode(dataflow.Streaming), dataflow.WithBatchSize(10))
	s.check(err)
	s.await("some rows", func() bool { return job.Status().Read > 0 })
	s.check(services.Kill(services.Postgres))
	close(down)
	s.await("the reason", func() bool { return strings.Contains(job.Status().Waiting, "the database is down") })
	_, impatient := dataflow.Run(t.Context(), func(env *dataflow.Env) error {
		reading[entry]("entries")(env, sql.Open(env, "pgx", s.url, sql.Patience(50*time.Millisecond)))
		return nil
	})
	s.check(services.Start(t.Context(), services.Postgres))
	if impatient == nil || !strings.Contains(impatient.Error(), "has failed for 50ms") {
		t.Errorf("a job with little patience gives %v", impatient)
	}
	result, err := job.Wait()
	s.check(err)
	same(s, []any{result.Waiting, s.ask("SELECT count(*) FROM copies WHERE id + label::int = 3001")}, []any{"", "3000"})
}
