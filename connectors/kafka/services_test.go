//go:build services

package kafka_test

import (
	"crypto/rand"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-engine/sluice/connectors/kafka"
	"github.com/sluice-engine/sluice/connectors/lines"
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/services/javaclient"
)

var java *javaclient.Client

// plain is the Java producer that has the default settings.
const plain = "plain"

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "4") // the tests mostly wait
	var err error
	if java, err = javaclient.Start(); err == nil {
		defer java.Close()
		_, err = java.Do("producer", plain)
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func do(t *testing.T, words ...any) []string {
	t.Helper()
	lines, err := java.Do(words...)
	check(t, err)
	return lines
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("-want +got:\n%.3000s", diff)
	}
}

func says(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("the error is %v, want %q in it", err, part)
		}
	}
}

// await has a limit only to keep a broken test from hanging.
func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Since(began) > 2*time.Minute {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

type topic struct {
	*testing.T
	name string
}

func newTopic(t *testing.T, partitions int, settings ...any) topic {
	t.Helper()
	return namedTopic(t, rand.Text(), append([]any{partitions, 1}, settings...)...)
}

// namedTopic takes the partitions, the replicas, and any settings.
func namedTopic(t *testing.T, name string, shape ...any) topic {
	t.Helper()
	do(t, append([]any{"create", name}, shape...)...)
	t.Cleanup(func() { _, _ = java.Do("delete", name) }) // some tests have done that
	return topic{t, name}
}

func (o topic) at(settings string) string {
	return "kafka://" + os.Getenv("KAFKA_BROKERS") + "/" + o.name + "?" + settings
}

func (o topic) send(records ...javaclient.Record) {
	o.Helper()
	for _, r := range records {
		java.Send(plain, o.name, r)
	}
	do(o.T, "flush", plain)
}

func (o topic) put(partition int32, texts ...string) {
	o.Helper()
	var records []javaclient.Record
	for _, text := range texts {
		records = append(records, javaclient.Record{Partition: partition, Value: []byte(text)})
	}
	o.send(records...)
}

func (o topic) consume(isolation string) []javaclient.Record {
	o.Helper()
	records, err := java.Consume(o.name, isolation)
	check(o.T, err)
	slices.SortFunc(records, inPlace)
	return records
}

func inPlace(a, b javaclient.Record) int {
	return slices.Compare([]int64{int64(a.Partition), a.Offset}, []int64{int64(b.Partition), b.Offset})
}

// committed is the values that Java's consumer sees, sorted.
func (o topic) committed() (texts []string) {
	o.Helper()
	for _, r := range o.consume("read_committed") {
		texts = append(texts, string(r.Value))
	}
	return sorted(texts)
}

func sorted(texts []string) []string { return slices.Sorted(slices.Values(texts)) }

// numbered is so many distinct texts, sorted.
func numbered(prefix string, count int) (texts []string) {
	for i := range count {
		texts = append(texts, fmt.Sprintf("%s%07d", prefix, i))
	}
	return texts
}

var (
	texts    = kafka.Values(lines.Text())
	asTexts  = kafka.AsValues(lines.Text())
	messages = kafka.Decode(func(m kafka.Message) (kafka.Message, error) { return m, nil })
)

func usual(t *testing.T, options []dataflow.RunOption) []dataflow.RunOption {
	logger := slog.New(slog.NewTextHandler(t.Output(), nil))
	return append([]dataflow.RunOption{dataflow.WithParallelism(2), dataflow.WithRestarts(0), dataflow.WithLogger(logger), dataflow.WithStdout(io.Discard)}, options...)
}

func run(t *testing.T, define func(*dataflow.Env), options ...dataflow.RunOption) (*dataflow.Result, error) {
	return dataflow.Run(t.Context(), func(env *dataflow.Env) error { define(env); return nil }, usual(t, options)...)
}

func start(t *testing.T, define func(*dataflow.Env), options ...dataflow.RunOption) *dataflow.Job {
	t.Helper()
	job, err := dataflow.Start(t.Context(), func(env *dataflow.Env) error { define(env); return nil }, usual(t, options)...)
	check(t, err)
	t.Cleanup(func() { _, _ = job.Wait() }) // its context has ended
	return job
}

func stop(t *testing.T, job *dataflow.Job) *dataflow.Result {
	t.Helper()
	check(t, job.Stop(t.Context(), ""))
	result, err := job.Wait()
	check(t, err)
	return result
}

// onRequest has checkpoints taken only when a test asks.
func onRequest(t *testing.T) dataflow.RunOption {
	return dataflow.WithCheckpoints(t.TempDir(), 10*time.Minute)
}

func tryRead[T any](t *testing.T, uri string, decoder kafka.Decoder[T], options ...dataflow.Option) ([]T, *dataflow.Result, error) {
	var read *values.Collected[T]
	result, err := run(t, func(env *dataflow.Env) { read = values.Collect(kafka.Read(env, uri, decoder, options...)) })
	if err != nil {
		return nil, result, err
	}
	return read.Records(), result, nil
}

func readTexts(t *testing.T, uri string) []string {
	t.Helper()
	read, _, err := tryRead(t, uri, texts)
	check(t, err)
	return sorted(read)
}

// readAsJava returns what Sluice reads in the form that Java's consumer gives it.
func (o topic) readAsJava() (records []javaclient.Record) {
	o.Helper()
	read, _, err := tryRead(o.T, o.at(""), messages)
	check(o.T, err)
	for _, m := range read {
		r := javaclient.Record{Partition: m.Partition, Offset: m.Offset, Millis: m.Time.UnixMilli(), Key: m.Key, Value: m.Value}
		for _, header := range m.Headers {
			r.Headers = append(r.Headers, javaclient.Header(header))
		}
		if records = append(records, r); m.Topic != o.name || m.Tombstone != (m.Value == nil) {
			o.Fatalf("a message is %+v", m)
		}
	}
	slices.SortFunc(records, inPlace)
	return records
}

// tap is a sink whose records a test sees while the job runs.
type tap[T any] struct {
	mu      sync.Mutex
	records []T
}

func (p *tap[T]) Open(*dataflow.Subtask) (dataflow.Writer[T], error) { return p, nil }
func (p *tap[T]) Flush() error                                       { return nil }
func (p *tap[T]) Close() error                                       { return nil }

func (p *tap[T]) Write(batch []T) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.records = append(p.records, batch...)
	return nil
}

func (p *tap[T]) await(t *testing.T, count int) (seen []T) {
	t.Helper()
	await(t, fmt.Sprint(count, " records"), func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		seen = slices.Clone(p.records)
		return len(seen) >= count
	})
	return seen
}

// follow starts a job that reads texts without end.
func follow(t *testing.T, uri string, options ...dataflow.RunOption) (*dataflow.Job, *tap[string]) {
	t.Helper()
	seen := &tap[string]{}
	return start(t, func(env *dataflow.Env) { dataflow.Write(kafka.ReadStream(env, uri, texts), seen) }, options...), seen
}

func copying(from, to string) func(*dataflow.Env) {
	return func(env *dataflow.Env) { kafka.Write(kafka.ReadStream(env, from, texts), to, asTexts) }
}

func awaitWritten(t *testing.T, job *dataflow.Job, count int) {
	t.Helper()
	await(t, fmt.Sprint(count, " records to be written"), func() bool { return job.Status().Written >= int64(count) })
}
