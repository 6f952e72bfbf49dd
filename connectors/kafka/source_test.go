//go:build services

package kafka_test

import (
	"bytes"
	crypto "crypto/rand"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/connectors/kafka"
	"github.com/sluice-engine/sluice/connectors/lines"
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/services/javaclient"
	op "github.com/sluice-engine/sluice/operators"
)

var compressions = []string{"none", "gzip", "snappy", "lz4", "zstd"}

// varied has every kind of key, value and header, and times that go back.
func varied(count int) (records []javaclient.Record) {
	random, now := rand.New(rand.NewPCG(1, 2)), time.Now().UnixMilli()
	some := func() []byte {
		return [][]byte{nil, {}, {0xff, 0}, fmt.Append(nil, random.Int64()>>random.IntN(64)), bytes.Repeat([]byte("é"), random.IntN(300))}[random.IntN(5)]
	}
	for range count {
		r := javaclient.Record{Partition: -1, Millis: now - random.Int64N(1e6), Key: some(), Value: some()}
		for range random.IntN(3) {
			r.Headers = append(r.Headers, javaclient.Header{Key: fmt.Sprint("h", random.IntN(2)), Value: some()})
		}
		records = append(records, r)
	}
	return records
}

func TestWhatJavaWritesIsReadAsJavaReadsIt(t *testing.T) {
	for _, compression := range compressions {
		t.Run(compression, func(t *testing.T) {
			t.Parallel()
			in := newTopic(t, 3)
			do(t, "producer", in.name, "compression.type="+compression, "batch.size=200000")
			for _, r := range varied(3000) {
				java.Send(in.name, in.name, r)
			}
			do(t, "flush", in.name)
			do(t, "close", in.name)
			got := in.readAsJava()
			same(t, len(got), 3000)
			same(t, got, in.consume("read_committed"))
		})
	}
}

func TestARecordHasTheBrokersTimeIfItsTopicSaysSo(t *testing.T) {
	t.Parallel()
	in := newTopic(t, 1, "message.timestamp.type=LogAppendTime")
	in.send(varied(20)...)
	same(t, in.readAsJava(), in.consume("read_committed"))
}

func TestAbortedAndOpenTransactionsAreNotRead(t *testing.T) {
	t.Parallel()
	in, random := newTopic(t, 2), rand.New(rand.NewPCG(3, 4))
	var producers, want []string
	for i := range 3 {
		producers = append(producers, fmt.Sprint(in.name, i))
		do(t, "producer", producers[i], "transactional.id="+producers[i], "transaction.timeout.ms=600000", "compression.type="+compressions[i])
		do(t, "begin", producers[i])
	}
	// The transactions overlap each other and the ends of fetches.
	pending := map[string][]string{}
	for step := range 60 {
		producer := producers[random.IntN(3)]
		for _, text := range numbered(fmt.Sprint(step, strings.Repeat(".", 3000)), random.IntN(100)) {
			java.Send(producer, in.name, javaclient.Record{Partition: random.Int32N(2), Value: []byte(text)})
			pending[producer] = append(pending[producer], text)
		}
		end := []string{"flush", "commit", "abort"}[random.IntN(3)]
		if do(t, end, producer); end == "commit" {
			want = append(want, pending[producer]...)
		}
		if end != "flush" {
			delete(pending, producer)
			do(t, "begin", producer)
		}
		want = append(want, fmt.Sprint("outside ", step))
		in.put(0, want[len(want)-1])
	}
	for _, producer := range producers {
		do(t, "abort", producer)
	}
	await(t, "the last markers", func() bool { return len(in.committed()) == len(want) })
	do(t, "begin", producers[0])
	java.Send(producers[0], in.name, javaclient.Record{Value: []byte("open")})
	do(t, "flush", producers[0])
	in.put(0, "behind the open one")
	if all := len(in.consume("read_uncommitted")); all < len(want)+500 {
		t.Fatalf("only %d of %d records were aborted", all-len(want), all)
	}
	same(t, readTexts(t, in.at("")), sorted(want))

	job, seen := follow(t, in.at(""), onRequest(t))
	seen.await(t, len(want))
	await(t, "the reason", func() bool { return strings.Contains(job.Status().Waiting, "a transaction that is open") })
	do(t, "commit", producers[0])
	same(t, sorted(seen.await(t, len(want)+2)), sorted(append(want, "open", "behind the open one")))
	await(t, "no reason", func() bool { return job.Status().Waiting == "" })
	stop(t, job)
}

func TestTheGapsOfACompactedTopicAreNoLoss(t *testing.T) {
	t.Parallel()
	in := newTopic(t, 1, "cleanup.policy=compact", "segment.ms=100", "min.cleanable.dirty.ratio=0")
	for round := range 4 {
		var records []javaclient.Record
		for key := round * 10; key < 100; key++ { // so each batch loses its tail
			records = append(records, javaclient.Record{Key: fmt.Append(nil, key), Value: fmt.Append(nil, round)})
		}
		in.send(append(records, javaclient.Record{Key: []byte("99")})...)
	}
	keys := 100
	await(t, "compaction", func() bool {
		keys++
		in.send(javaclient.Record{Key: fmt.Append(nil, keys), Value: []byte("new")})
		return len(in.consume("read_committed")) == keys
	})
	same(t, in.readAsJava(), in.consume("read_committed"))
	read, result, err := tryRead(t, in.at(""), texts)
	check(t, err)
	same(t, len(read), keys-1)
	same(t, result.Counters, map[string]int64{"tombstones skipped": 1})
}

func TestASourceStartsAndEndsWhereItsAddressSays(t *testing.T) {
	t.Parallel()
	in, noon := newTopic(t, 3), time.Now().Add(-time.Hour).Truncate(time.Second)
	for i := range 6 {
		in.send(javaclient.Record{Partition: int32(i % 2), Millis: noon.Add(time.Duration(i) * time.Second).UnixMilli(), Value: fmt.Append(nil, i)})
	}
	at := func(second time.Duration) string {
		return noon.Add(second * time.Second).In(time.FixedZone("", 3600)).Format(time.RFC3339)
	}
	do(t, "remember", in.name, 0, 2, in.name)
	for settings, want := range map[string]string{
		"": "012345", "start=earliest&end=latest": "012345", "start=latest": "", "start=" + at(3): "345", "end=" + at(2): "01",
		"start=" + at(1) + "&end=" + at(5): "1234", "start=" + at(9): "", "end=" + at(9): "012345", "end=" + at(-1): "",
		"start=group&group=" + in.name: "1345", "start=group&group=new" + in.name: "012345",
	} {
		if got := strings.Join(readTexts(t, in.at(settings)), ""); got != want {
			t.Errorf("%s gives %q, want %q", settings, got, want)
		}
	}
	same(t, sorted(do(t, "offsets", in.name)), []string{"0:3", "1:3", "2:0"})
}

func TestTopicsAreNamedByListOrPattern(t *testing.T) {
	t.Parallel()
	prefix := crypto.Text()
	for _, name := range []string{"a", "b", "bb"} {
		namedTopic(t, prefix+name, 1, 1).put(0, name)
	}
	cluster := "kafka://" + os.Getenv("KAFKA_BROKERS")
	same(t, readTexts(t, cluster+"/"+prefix+"a,"+prefix+"bb"), []string{"a", "bb"})
	same(t, readTexts(t, cluster+"?pattern="+prefix+"[ab]"), []string{"a", "b"})
	same(t, readTexts(t, cluster+"/?pattern="+prefix+"b+"), []string{"b", "bb"})
	_, _, err := tryRead(t, cluster+"?pattern="+prefix, texts)
	says(t, err, "no topic matches", prefix)
}

func TestNewPartitionsAreReadFromTheirFirstRecord(t *testing.T) {
	t.Parallel()
	in, checkpoints := newTopic(t, 1), onRequest(t)
	in.put(0, "before the start")
	uri := "kafka://" + os.Getenv("KAFKA_BROKERS") + "?start=latest&discover=200ms&pattern=" + in.name + ".*"
	job, seen := follow(t, uri, checkpoints)
	check(t, job.Checkpoint(t.Context()))
	do(t, "grow", in.name, 2)
	do(t, "producer", in.name) // one that knows of the partition
	java.Send(in.name, in.name, javaclient.Record{Partition: 1, Value: []byte("grown")})
	do(t, "flush", in.name)
	namedTopic(t, in.name+"-new", 1, 1).put(0, "new")
	same(t, sorted(seen.await(t, 2)), []string{"grown", "new"})
	stop(t, job)

	namedTopic(t, in.name+"-later", 1, 1).put(0, "in a new topic")
	in.put(0, "in an old topic")
	job, seen = follow(t, uri, checkpoints, dataflow.WithParallelism(3))
	same(t, sorted(seen.await(t, 2)), []string{"in a new topic", "in an old topic"})
	same(t, stop(t, job).Read, 2)
}

func TestARestartBeforeTheFirstCheckpointStartsWhereTheJobDid(t *testing.T) {
	t.Parallel()
	in, seen := newTopic(t, 1), &tap[string]{}
	in.put(0, "before the start")
	var opened, failed atomic.Bool
	job := start(t, func(env *dataflow.Env) {
		dataflow.Write(op.MapWith(kafka.ReadStream(env, in.at("start=latest"), texts), func(*dataflow.Subtask) (func(string) (string, error), error) {
			opened.Store(true)
			return func(text string) (string, error) {
				if !failed.Swap(true) {
					return "", errors.New("once")
				}
				return text, nil
			}, nil
		}), seen)
	}, onRequest(t), dataflow.WithRestarts(1))
	await(t, "the start", opened.Load)
	in.put(0, "a")
	same(t, seen.await(t, 1), []string{"a"})
	same(t, stop(t, job).Restarts, 1)
}

func TestADrainedJobLeavesItsOffsetsInTheGroup(t *testing.T) {
	t.Parallel()
	in := newTopic(t, 1)
	in.put(0, "a", "b")
	job, seen := follow(t, in.at("group="+in.name), onRequest(t))
	seen.await(t, 2)
	check(t, job.Drain(t.Context()))
	_, err := job.Wait()
	check(t, err)
	same(t, do(t, "offsets", in.name), []string{"0:2"})
}

func TestOffsetsGoToTheGroupAtCheckpointsAndNeverComeBackFromIt(t *testing.T) {
	t.Parallel()
	in, checkpoints := newTopic(t, 2), onRequest(t)
	in.put(0, "a", "b")
	job, seen := follow(t, in.at("start=group&group="+in.name), checkpoints)
	seen.await(t, 2)
	same(t, len(do(t, "offsets", in.name)), 0)
	await(t, "the offsets", func() bool {
		check(t, job.Checkpoint(t.Context()))
		return slices.Equal(sorted(do(t, "offsets", in.name)), []string{"0:2", "1:0"})
	})
	stop(t, job)
	do(t, "remember", in.name, 0, 0, in.name)
	in.put(0, "c")
	job, seen = follow(t, in.at("start=group&group="+in.name), checkpoints)
	same(t, seen.await(t, 1), []string{"c"})
	stop(t, job)
}

func TestEachPartitionHasItsOwnWatermark(t *testing.T) {
	t.Parallel()
	in, windows := newTopic(t, 2), &tap[op.Windowed[int, op.Summary]]{}
	in.put(0, "1", "500")
	in.put(1, "2")
	job := start(t, func(env *dataflow.Env) {
		seconds := kafka.ReadStream(env, in.at(""), kafka.Decode(func(m kafka.Message) (int, error) { return strconv.Atoi(string(m.Value)) }))
		timed := op.EventTime(seconds, func(s int) time.Time { return time.Unix(int64(s), 0) }, 0)
		dataflow.Write(op.Window(op.KeyBy(timed, func(int) int { return 0 }), op.Tumbling(10*time.Second), op.Summarize(func(s int) float64 { return float64(s) })), windows)
	}, dataflow.WithParallelism(1), onRequest(t))
	await(t, "the slow partition to be named", func() bool {
		status := job.Status()
		return status.Read == 3 && status.HeldBy == "partition 1 of "+in.name
	})
	in.put(1, "3", "11")
	same(t, windows.await(t, 1)[0].Value.Sum, 6)
	stop(t, job)
}

func TestRecordsThatWereLostFailTheJobUnlessSkipped(t *testing.T) {
	for name, c := range map[string]struct {
		lose          func(topic)
		said, counter string
		count         int64
		left          []string
	}{
		"aged out": {func(in topic) { do(in.T, "expire", in.name, 0, 4) }, "has lost offsets 2 to 3", "lost offsets skipped", 2, []string{"e"}},
		"made again": {func(in topic) {
			do(in.T, "delete", in.name)
			namedTopic(in.T, in.name, 1, 1)
			do(in.T, "producer", in.name)
			for _, text := range []string{"x", "y", "z"} {
				java.Send(in.name, in.name, javaclient.Record{Value: []byte(text)})
			}
			do(in.T, "flush", in.name)
		}, "has lost its records from offset 2 on: the topic was deleted and created again", "deleted partitions skipped", 1, []string{"x", "y", "z"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			in, checkpoints := newTopic(t, 1), onRequest(t)
			in.put(0, "a", "b")
			job, seen := follow(t, in.at(""), checkpoints)
			seen.await(t, 2)
			stop(t, job)
			in.put(0, "c", "d", "e")
			c.lose(in)

			job, _ = follow(t, in.at(""), checkpoints)
			_, err := job.Wait()
			says(t, err, "partition 0 of "+in.name, c.said, "skip-lost=true")
			job, seen = follow(t, in.at("skip-lost=true"), checkpoints)
			same(t, seen.await(t, len(c.left)), c.left)
			await(t, "the loss to be counted", func() bool { return job.Status().Counters[c.counter] == c.count })
			stop(t, job)
		})
	}
}

func TestAnUndecodableRecordFailsTheJobOrIsSkippedOrSetAside(t *testing.T) {
	t.Parallel()
	in := newTopic(t, 2)
	in.put(1, "1", "2", "three", "4")
	numbers := kafka.Decode(func(m kafka.Message) (int, error) { return strconv.Atoi(string(m.Value)) })
	where := "partition 1 of " + in.name + ", offset 2"
	_, _, err := tryRead(t, in.at(""), numbers)
	if says(t, err, where, `"three"`); !errors.Is(err, strconv.ErrSyntax) {
		t.Errorf("%v has lost its cause", err)
	}

	read, result, err := tryRead(t, in.at(""), numbers, dataflow.SkipMalformed())
	check(t, err)
	same(t, read, []int{1, 2, 4})
	same(t, result.Counters["malformed records skipped"], 1)

	_, _, err = tryRead(t, in.at(""), kafka.Decode(func(kafka.Message) (int, error) { return 0, kafka.ErrUnavailable }), dataflow.SkipMalformed())
	says(t, err, "offset 0: it cannot be decoded now")

	var aside *values.Collected[dataflow.Malformed]
	result, err = run(t, func(env *dataflow.Env) {
		side := op.NewSideOutput[dataflow.Malformed]()
		good := kafka.Read(env, in.at(""), numbers, op.DroppedTo(side))
		values.Collect(good)
		aside = values.Collect(op.Side(good, side))
	})
	check(t, err)
	same(t, aside.Records(), []dataflow.Malformed{{Where: where, Reason: `strconv.Atoi: parsing "three": invalid syntax`, Data: []byte("three")}})
	same(t, result.Counters["malformed records skipped"], 1)
}

func TestAMessageOfManyRecordsIsReadOnceOverAStop(t *testing.T) {
	t.Parallel()
	in, want, seen, checkpoints := newTopic(t, 1), numbered("", 3000), &tap[string]{}, onRequest(t)
	in.put(0, strings.Join(want[:2990], "\n"), strings.Join(want[2990:], "\n"))
	define := func(env *dataflow.Env) {
		records := kafka.ReadStream(env, in.at(""), kafka.Records(lines.Text()))
		dataflow.Write(op.Map(records, func(r kafka.Record[string]) string { return r.Value }), seen)
	}
	job := start(t, define, checkpoints, dataflow.WithBatchSize(7), dataflow.WithMaxRate(20))
	seen.await(t, 1)
	if read := stop(t, job).Read; read >= 2990 {
		t.Fatalf("the job stopped after %d records", read)
	}
	job = start(t, define, checkpoints)
	same(t, seen.await(t, len(want)), want)
	stop(t, job)
}
