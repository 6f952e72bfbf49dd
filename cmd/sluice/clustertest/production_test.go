//go:build services

package clustertest

import (
	"crypto/rand"
	"database/sql"
	"fmt"
	random "math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/services"
	"github.com/sluice-engine/sluice/internal/services/javaclient"
)

type click struct {
	user int
	page string
	at   time.Time
}

func (c click) String() string {
	return fmt.Sprintf(`{"user":%d,"page":%q,"at":%q}`, c.user, c.page, c.at.Format(time.RFC3339))
}

// traffic makes the clicks of a site, in order of time.
type traffic struct {
	*random.Rand
	now time.Time
	all []click
}

func (t *traffic) next(hours time.Duration, pages ...string) []click {
	from := len(t.all)
	for end := t.now.Add(hours * time.Hour); t.now.Before(end); t.now = t.now.Add(time.Duration(1+t.IntN(40)) * time.Second) {
		t.all = append(t.all, click{t.IntN(50), pages[t.IntN(len(pages))], t.now})
	}
	return t.all[from:]
}

// sessions is the naive computation. Only the first 40 users have a country.
func (t *traffic) sessions() (rows []string) {
	clicks := slices.DeleteFunc(slices.Clone(t.all), func(c click) bool { return c.page == "/health" })
	slices.SortStableFunc(clicks, func(a, b click) int { return a.user - b.user })
	for len(clicks) > 0 {
		first, n, purchases := clicks[0], 0, 0
		for ; n < len(clicks) && clicks[n].user == first.user && (n == 0 || clicks[n].at.Sub(clicks[n-1].at) < 30*time.Minute); n++ {
			if clicks[n].page == "/buy" {
				purchases++
			}
		}
		country := ""
		if first.user < 40 {
			country = fmt.Sprint("c", first.user%7)
		}
		rows = append(rows, fmt.Sprintf("%d,%s,%s,%s,%d,%d", first.user, first.at.Format(time.RFC3339), clicks[n-1].at.Format(time.RFC3339), country, n, purchases))
		clicks = clicks[n:]
	}
	return slices.Sorted(slices.Values(rows))
}

func jsonLines(clicks []click) string {
	var all strings.Builder
	for _, c := range clicks {
		fmt.Fprintln(&all, c)
	}
	return all.String()
}

// buildClicks builds the example in a module of its own, after some changes to its text.
func (s site) buildClicks(binary string, changes ...string) {
	s.Helper()
	code := s.read("../../../examples/clicks/main.go")
	if lines := strings.Count(code, "\n"); lines >= 120 {
		s.Errorf("the job has %d lines", lines)
	}
	for change := range slices.Chunk(changes, 2) {
		s.contains(code, change[0])
		code = strings.Replace(code, change[0], change[1], 1)
	}
	s.write("module/main.go", code)
	for _, name := range []string{"go.mod", "go.sum"} {
		s.write("module/"+name, s.read(filepath.Join(userModule, name)))
	}
	_, err := goTool(s.path("module"), "build", stripped, "-o", s.path(binary), ".")
	s.check(err)
}

// secondVersion is the tutorial's upgrade, as pairs of old and new text.
var secondVersion = []string{
	"	Clicks  int64\n", "	Clicks  int64\n	Purchases int64\n",
	"s.Clicks+1\n", "s.Clicks+1\n if c.Page == \"/buy\" { s.Purchases++ }\n",
	"s.Clicks+other.Clicks\n", "s.Clicks+other.Clicks\n s.Purchases += other.Purchases\n",
	"	timed := ", "	clicks = op.Filter(clicks, func(c click) bool { return c.Page != \"/health\" })\n	timed := ",
}

// It takes turns with the other tests that kill servers.
func TestAJobFromBackfillToUpgrade(t *testing.T) {
	t.Run("", func(t *testing.T) { backfillToUpgrade(newSite(t)) })
}

func backfillToUpgrade(s site) {
	s.check(services.Load("postgres"))
	s.buildClicks("v1/clicks")
	s.buildClicks("v2/clicks", secondVersion...)
	s.buildClicks("wrong/clicks", "30 * time.Minute", "20 * time.Minute")
	k, schema := newTopics(s), "s"+strings.ToLower(rand.Text())
	url := os.Getenv("POSTGRES_URL") + "&search_path=" + schema
	db, err := sql.Open("pgx", url)
	s.check(err)
	defer db.Close()
	db.SetMaxIdleConns(0)
	execute := func(statements string) {
		_, err := db.Exec(statements)
		s.check(err)
	}
	table := func(columns string) (rows []string) {
		var all string
		s.check(db.QueryRow(`SELECT coalesce(string_agg(concat_ws(',', ` + columns + `), ' '), '') FROM sessions`).Scan(&all))
		return slices.Sorted(slices.Values(strings.Fields(all)))
	}
	execute("CREATE SCHEMA " + schema + ";" + s.read("../../../examples/clicks/schema.sql") + "INSERT INTO users SELECT i, 'c' || i % 7 FROM generate_series(0, 39) AS i")

	c := newCluster(k.with("DATABASE="+url), 3, 1, "")
	// Only the daemons have the secret.
	c.env = slices.DeleteFunc(slices.Clone(c.env), func(v string) bool { return strings.HasPrefix(v, "DATABASE=") })
	const secret = "--secret db=env:DATABASE "
	visits := &traffic{Rand: random.New(random.NewPCG(7, 7)), now: time.Date(2025, 3, 1, 0, 0, 0, 0, time.UTC)}
	k.do("producer", "site")
	// serve sends more clicks, and waits until the job has committed some that it had not.
	serve := func(id string, meanwhile func(), pages ...string) {
		since := visits.now
		for i, visit := range visits.next(6, append(pages, "/", "/cart")...) {
			k.java.Send("site", k.in, javaclient.Record{Partition: int32(i % partitions), Value: []byte(visit.String())})
		}
		k.do("flush", "site")
		meanwhile()
		c.awaitJob(id, "new sessions", func(job api.Job) bool { return job.Watermark.After(since.Add(2 * time.Hour)) })
	}

	// Backfill two old days, and go live with the third as history.
	old := visits.next(46, "/")
	s.write("old/clicks.jsonl", jsonLines(old))
	visits.now = visits.now.Add(2 * time.Hour)
	s.write("recent/clicks.jsonl", jsonLines(visits.next(20, "/")))
	c.refuses(1, "sluice run --secret db=env:ABSENT v1/clicks --history old", "the secret db is missing")
	c.run("sluice run " + secret + "v1/clicks --history old")
	live := "--checkpoint-dir checkpoints --checkpoint-interval 200ms --max-rate 1500 " + secret
	flags := " --append --topic " + k.address(k.in)
	id := c.detach("-p 2 " + live + "v1/clicks --history recent" + flags)
	serve(id, func() {})
	serve(id, c.killAWorker)
	s.check(services.Kill(services.Postgres))
	serve(id, func() {
		c.awaitJob(id, "a reason", func(job api.Job) bool { return strings.Contains(job.Waiting, "the database is down") })
		s.check(services.Start(s.Context(), services.Postgres))
	})

	// The next versions are tried against the job that is running.
	c.contains(c.run("sluice plan --restore checkpoints "+secret+"v2/clicks --history recent"+flags, "fits this job"), "migrated: adds ", "Purchases", "restored")
	c.contains(c.start("sluice plan --restore checkpoints "+secret+"wrong/clicks"+flags).expect(1, "--drop-state sessions", "--drop-state history"), "refused")
	c.contains(c.run("sluice plan --restore checkpoints --drop-state sessions,history,live "+secret+"wrong/clicks"+flags), "dropped\n", fmt.Sprint("not read to their end: ", partitions))
	processes := ""
	paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range paths {
		arguments, _ := os.ReadFile(path) // it may have ended
		processes += string(arguments)
	}
	s.write("shown", processes+c.run("sluice status --json "+id)+c.run("sluice logs "+id))

	c.run("sluice stop --savepoint saved " + id)
	execute("ALTER TABLE sessions ADD purchases bigint NOT NULL DEFAULT 0")
	s.check(os.RemoveAll(s.path("recent")))
	second := "-p 3 --restore saved --drop-state history " + strings.Replace(live, "checkpoints", "checkpoints2", 1) + "v2/clicks" + flags
	id = c.detach(second)
	serve(id, func() {}, "/buy", "/health")
	// The same command again, as from a service file, does not go back to the savepoint.
	c.run("sluice stop " + id)
	id = c.detach(second)
	c.contains(c.job(id).ResumedFrom, "checkpoints2")
	serve(id, func() {}, "/buy")
	c.awaitJob(id, "all clicks", func(job api.Job) bool {
		return job.Watermark.After(visits.all[len(visits.all)-partitions].at.Add(-61 * time.Second))
	})
	c.run("sluice stop --drain " + id)
	c.run("sluice run " + secret + "v2/clicks --history old --replace-buckets")

	want := visits.sessions()
	const utc = `'YYYY-MM-DD"T"HH24:MI:SS"Z"'`
	inTable := table("user_id, to_char(started AT TIME ZONE 'UTC', " + utc + "), to_char(ended AT TIME ZONE 'UTC', " + utc + "), country, clicks, purchases")
	var inFiles []string
	for _, part := range s.glob("sessions/*/part-*") {
		for _, row := range strings.Fields(c.alone.run("sluice run convert --input " + part))[1:] {
			inFiles = append(inFiles, row+strings.Repeat(",0", 5-strings.Count(row, ","))) // the first version has no purchases
		}
	}
	if slices.Sort(inFiles); !slices.Equal(inTable, want) || !slices.Equal(inFiles, want) {
		s.Errorf("there are %d sessions, the table has %d and Parquet %d; the first of each is\n%s\n%s\n%s", len(want), len(inTable), len(inFiles), want[0], inTable[0], inFiles[0])
	}
	s.Logf("%d clicks made %d sessions", len(visits.all), len(want))
	s.expectNowhere(strings.Split(strings.Split(url, "@")[0], ":")[2])
}
