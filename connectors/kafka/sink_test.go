//go:build services

package kafka_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/jsonl"
	"github.com/sluice-engine/sluice/connectors/kafka"
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/services/javaclient"
	op "github.com/sluice-engine/sluice/operators"
)

func asMessage(r javaclient.Record) (kafka.Message, error) {
	m := kafka.Message{Key: r.Key, Value: r.Value, Tombstone: r.Value == nil, Time: time.UnixMilli(r.Millis)}
	for _, header := range r.Headers {
		m.Headers = append(m.Headers, kafka.Header(header))
	}
	return m, nil
}

func TestJavaReadsWhatIsWrittenAsIfJavaHadWrittenIt(t *testing.T) {
	t.Parallel()
	records, byJava := varied(3000), newTopic(t, 7)
	byJava.send(records...)
	// Records with no key may go anywhere.
	placeless := func(o topic) (all []string) {
		for _, r := range o.consume("read_committed") {
			if r.Offset = 0; r.Key == nil {
				r.Partition = 0
			}
			all = append(all, fmt.Sprintf("%#v", r))
		}
		return sorted(all)
	}
	want := placeless(byJava)
	same(t, len(want), len(records))
	for _, compression := range compressions {
		out := newTopic(t, 7)
		_, err := run(t, func(env *dataflow.Env) {
			indexes := values.Generate(env, int64(len(records)), func(i int64) int64 { return i })
			kafka.Write(indexes, out.at("batch-size=40KiB&compression="+compression), kafka.Encode(func(i int64) (kafka.Message, error) { return asMessage(records[i]) }))
		})
		check(t, err)
		same(t, placeless(out), want)
	}
}

func TestOutputShowsAtItsCheckpointOrWithAtLeastOnceAtOnce(t *testing.T) {
	t.Parallel()
	in, exact, early := newTopic(t, 2), newTopic(t, 2), newTopic(t, 2)
	want := numbered("", 100)
	in.put(-1, want...)
	job := start(t, func(env *dataflow.Env) {
		read := kafka.ReadStream(env, in.at(""), texts)
		kafka.Write(read, exact.at(""), asTexts)
		kafka.Write(read, early.at("guarantee=at-least-once"), asTexts)
	}, onRequest(t))
	await(t, "the early output", func() bool { return slices.Equal(early.committed(), want) })
	same(t, exact.committed(), nil)
	check(t, job.Checkpoint(t.Context()))
	await(t, "the exact output", func() bool { return slices.Equal(exact.committed(), want) })
	stop(t, job)
}

func TestABatchJobsOutputCountsOnceOrNotAtAll(t *testing.T) {
	t.Parallel()
	want := numbered(strings.Repeat(".", 200), 40_000)
	for restarts, want := range map[int][]string{0: nil, 1: want} {
		out := newTopic(t, 1)
		var seen atomic.Int64
		_, err := run(t, func(env *dataflow.Env) {
			kafka.Write(op.TryMap(values.Slice(env, numbered(strings.Repeat(".", 200), 40_000)), func(text string) (string, error) {
				if seen.Add(1) == 30_000 {
					return "", errors.New("once")
				}
				return text, nil
			}), out.at(""), asTexts)
		}, dataflow.WithRestarts(restarts))
		if (err == nil) != (restarts > 0) || len(out.consume("read_uncommitted")) <= len(want) {
			t.Fatalf("the job ended with %v, and was to abort some records", err)
		}
		out.put(0, "z")
		await(t, "no transaction to be open", func() bool { return slices.Contains(out.committed(), "z") })
		same(t, out.committed(), append(want, "z"))
	}
}

func TestATransactionTimeoutThatCannotWorkIsRefusedWithBothNumbers(t *testing.T) {
	t.Parallel()
	in := newTopic(t, 1)
	_, err := run(t, copying(in.at(""), in.at("transaction-timeout=30s")), dataflow.WithCheckpoints(t.TempDir(), time.Minute))
	says(t, err, "30s", "1m0s")
	_, err = run(t, copying(in.at(""), in.at("transaction-timeout=1h")), onRequest(t))
	says(t, err, "1h0m0s", "transaction.max.timeout.ms, 15m0s")
}

func TestTwoJobsAndTwoSinksShareATopic(t *testing.T) {
	t.Parallel()
	in, out := newTopic(t, 2), newTopic(t, 2)
	var jobs []*dataflow.Job
	for range 2 {
		jobs = append(jobs, start(t, func(env *dataflow.Env) {
			copying(in.at(""), out.at(""))(env)
			copying(in.at(""), out.at(""))(env)
		}, onRequest(t)))
	}
	var want []string
	for round := range 3 {
		fresh := numbered(fmt.Sprint(round), 10)
		in.put(-1, fresh...)
		want = slices.Concat(want, fresh, fresh, fresh, fresh)
		for _, job := range jobs {
			awaitWritten(t, job, len(want)/2)
			check(t, job.Checkpoint(t.Context()))
		}
	}
	stop(t, jobs[0])
	stop(t, jobs[1])
	same(t, out.committed(), sorted(want))
}

// crash is a sink whose commit fails, and so keeps the later sinks from theirs.
type crash struct{ armed *atomic.Bool }

func (crash) Begin(*dataflow.Coordinator) error { return nil }
func (crash) Abort(*dataflow.Coordinator) error { return nil }
func (crash) Write([]string) error              { return nil }
func (crash) Prepare() ([]int, error)           { return []int{1}, nil }
func (crash) Close() error                      { return nil }

func (c crash) Open(*dataflow.Subtask) (dataflow.PreparingWriter[string, int], error) { return c, nil }

func (c crash) Commit(*dataflow.Coordinator, dataflow.Commit[int]) error {
	if c.armed.Swap(false) {
		return errors.New("crashed")
	}
	return nil
}

func TestACommitThatACrashLeftPendingIsFinishedOrReportedLost(t *testing.T) {
	for _, outlasts := range []bool{false, true} {
		t.Run(fmt.Sprint("the downtime outlasts the transaction: ", outlasts), func(t *testing.T) {
			t.Parallel()
			in, out, checkpoints, armed := newTopic(t, 1), newTopic(t, 1), onRequest(t), new(atomic.Bool)
			define := func(env *dataflow.Env) {
				read := kafka.ReadStream(env, in.at(""), texts)
				dataflow.WriteCommitted(read, crash{armed})
				kafka.Write(read, out.at(""), asTexts, dataflow.ID("out"))
			}
			in.put(0, "a", "b")
			armed.Store(true)
			job := start(t, define, checkpoints)
			awaitWritten(t, job, 4)
			_ = job.Checkpoint(t.Context()) // the job's error says more
			_, err := job.Wait()
			says(t, err, "crashed")
			same(t, out.committed(), nil)

			want, options := []string{"a", "b", "c"}, []dataflow.RunOption{checkpoints}
			if outlasts {
				// A broker aborts and fences in the same way at the time-out.
				ids := do(t, "writers", out.name, 0)
				same(t, len(ids), 1)
				do(t, "fence", ids[0])
				_, err = start(t, define, checkpoints).Wait()
				says(t, err, "output is lost: 2 records for "+out.name, "--drop-state")
				want, options = want[2:], append(options, dataflow.WithDropState("out"))
			}
			in.put(0, "c")
			job = start(t, define, options...)
			awaitWritten(t, job, 2)
			stop(t, job)
			same(t, out.committed(), want)
		})
	}
}

func TestATransactionAbortedBeforeItsCheckpointCostsOnlyARestart(t *testing.T) {
	t.Parallel()
	in, out, want := newTopic(t, 1), newTopic(t, 1), numbered(strings.Repeat(".", 600), 2)
	in.put(0, want...)
	job := start(t, copying(in.at(""), out.at("batch-size=1KiB")), onRequest(t), dataflow.WithParallelism(1), dataflow.WithRestarts(1))
	await(t, "an open transaction", func() bool { return len(out.consume("read_uncommitted")) > 0 })
	do(t, "fence", do(t, "writers", out.name, 0)[0])
	await(t, "the output", func() bool {
		_ = job.Checkpoint(t.Context()) // the first fails
		return len(out.committed()) >= len(want)
	})
	same(t, stop(t, job).Restarts, 1)
	same(t, out.committed(), want)
}

// meddler is a sink that does something before the later sinks commit.
type meddler struct {
	crash
	meddle func() error
}

func (m meddler) Commit(*dataflow.Coordinator, dataflow.Commit[int]) error { return m.meddle() }

func TestABatchJobCommitsNothingIfAPartHasBeenAborted(t *testing.T) {
	t.Parallel()
	out := newTopic(t, 1)
	_, err := run(t, func(env *dataflow.Env) {
		all := op.Rebalance(values.Slice(env, numbered("", 5000)))
		dataflow.WriteCommitted(all, meddler{meddle: func() error {
			ids, err := java.Do("writers", out.name, 0)
			if err != nil || len(ids) != 2 {
				return errors.Join(err, fmt.Errorf("the writers are %q", ids))
			}
			_, err = java.Do("fence", ids[1])
			return err
		}})
		kafka.Write(all, out.at(""), asTexts)
	})
	says(t, err, "no output for "+out.name, "transaction-timeout of 15m")
	out.put(0, "z")
	await(t, "no transaction to be open", func() bool { return slices.Contains(out.committed(), "z") })
	same(t, out.committed(), []string{"z"})
}

func TestAJobStartsFromASavepointWhoseIDsHaveBeenUsedAgain(t *testing.T) {
	t.Parallel()
	in, out, savepoint := newTopic(t, 1), newTopic(t, 1), filepath.Join(t.TempDir(), "saved")
	var name string
	job := start(t, func(env *dataflow.Env) {
		kafka.Write(op.MapWith(kafka.ReadStream(env, in.at(""), texts), func(s *dataflow.Subtask) (func(string) (string, error), error) {
			name = s.Run().Job
			return func(text string) (string, error) { return text, nil }, nil
		}), out.at(""), asTexts)
	}, onRequest(t), dataflow.WithParallelism(1))
	want := numbered("", 20)
	for i, text := range want {
		in.put(0, text)
		if awaitWritten(t, job, i+1); i == 0 {
			check(t, job.Savepoint(t.Context(), savepoint))
		}
		check(t, job.Checkpoint(t.Context()))
	}
	stop(t, job)
	same(t, out.committed(), want)
	if ids := slices.DeleteFunc(do(t, "transactions"), func(id string) bool { return !strings.Contains(id, name) }); len(ids) > 6 {
		t.Errorf("20 transactions have taken the ids %q", ids)
	}

	job = start(t, copying(in.at(""), out.at("")), onRequest(t), dataflow.WithRestore(savepoint))
	awaitWritten(t, job, 19)
	stop(t, job)
	same(t, out.committed(), sorted(slices.Concat(want, want[1:])))
}

func TestARecordThatIsTooLargeNamesTheRemedy(t *testing.T) {
	t.Parallel()
	out := newTopic(t, 1, "max.message.bytes=2000")
	_, err := run(t, func(env *dataflow.Env) {
		kafka.Write(values.Slice(env, []string{strings.Repeat(".", 3000)}), out.at(""), asTexts)
	})
	says(t, err, out.name, "max.message.bytes")
}

func TestFormatsMakeValuesThatOthersCanRead(t *testing.T) {
	t.Parallel()
	type click struct {
		User  string `json:"user"`
		Pages int    `json:"pages"`
	}
	out, at := newTopic(t, 1), time.UnixMilli(time.Now().UnixMilli()).UTC()
	clicks := []kafka.Record[click]{
		{Key: []byte("k"), Value: click{"a,\n", 1}, Headers: []kafka.Header{{Key: "h", Value: []byte("v")}}, Time: at, Topic: out.name},
		{Key: []byte("k"), Tombstone: true, Time: at, Topic: out.name, Offset: 1},
	}
	_, err := run(t, func(env *dataflow.Env) {
		kafka.Write(values.Slice(env, clicks), out.at(""), kafka.AsRecords(jsonl.Of[click]()))
	}, dataflow.WithParallelism(1))
	check(t, err)
	same(t, out.committed(), []string{"", `{"user":"a,\n","pages":1}`})
	read, _, err := tryRead(t, out.at(""), kafka.Records(jsonl.Of[click]()))
	check(t, err)
	same(t, read, clicks)

	// A format that knows only files makes one of each record.
	type fileInput struct{ format.Input[click] }
	type fileOutput struct{ format.Output[click] }
	out = newTopic(t, 1)
	_, err = run(t, func(env *dataflow.Env) {
		kafka.Write(values.Slice(env, []click{{"b", 2}}), out.at(""), kafka.AsValues[click](fileOutput{csv.Of[click]()}))
	})
	check(t, err)
	same(t, out.committed(), []string{"user,pages\nb,2\n"})
	plain, _, err := tryRead(t, out.at(""), kafka.Values[click](fileInput{csv.Of[click]()}))
	check(t, err)
	same(t, plain, []click{{"b", 2}})
}
