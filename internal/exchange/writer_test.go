package exchange

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/internal/codec"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/task"
)

type recorder []Message

func (r *recorder) Send(message Message) error {
	*r = append(*r, message)
	return nil
}

// bench is a writer of strings with two consumers, which a hash edge picks by length.
type bench struct {
	*edge[string]
	task.Instance
	settings Settings
	sent     [2]recorder
}

func newBench(t *testing.T, batchSize int, settings Settings) *bench {
	records, _ := codec.For[string]()
	b := &bench{settings: settings, edge: NewEdge(records, &Routing[string]{New: func(int) Route[string] {
		return func(records []string, consumers []int32) {
			for i, record := range records {
				consumers[i] = int32(len(record) % 2)
			}
		}
	}}).(*edge[string])}
	job := &task.Job{Plan: &graph.Plan{Graph: graph.Graph{Nodes: make([]graph.Node, 1)}}, BatchSize: batchSize, Memory: memory.NewBudget(1 << 30)}
	b.Instance = b.Writer(task.New(t.Context(), job, control.Task{}, nil).Add(0), settings, []Outlet{&b.sent[0], &b.sent[1]})
	return b
}

func (b *bench) push(records []string, times ...int64) {
	task.Must(b.Inputs[0].(func(task.Batch[string]) error)(task.Batch[string]{Records: records, Times: times}))
}

func (b *bench) signal(kind task.EventKind, value int64) {
	task.Must(b.Handle(task.Event{Kind: kind, Value: value}))
}

func (b *bench) received(consumer int) (seen []string) {
	receive := b.receiver(b.settings, func(batch task.Batch[string]) error {
		seen = append(seen, fmt.Sprint(batch.Records, batch.Times))
		return nil
	})
	for _, message := range b.sent[consumer] {
		if kind := message.Event.Kind; kind != 0 {
			seen = append(seen, fmt.Sprint(map[task.EventKind]string{task.Watermark: "w", task.Barrier: "b", task.End: "end"}[kind], message.Event.Value))
		} else {
			task.Must(receive(message, 0))
		}
	}
	return seen
}

func TestWriterPartitions(t *testing.T) {
	for partitioning, want := range map[graph.Partitioning][2]string{
		graph.Hash:      {"[bb] [] b1 end0", "[a c] [] [d] [] b1 end0"},
		graph.Rebalance: {"[a c] [] b1 end0", "[bb d] [] b1 end0"},
		graph.Broadcast: {"[a bb] [] [c d] [] b1 end0", "[a bb] [] [c d] [] b1 end0"},
	} {
		for _, wire := range []bool{false, true} {
			b := newBench(t, 2, Settings{Partitioning: partitioning, Wire: wire})
			b.push([]string{"a", "bb", "c", "d"}, 1, 2, 3, 4)
			b.signal(task.Barrier, 1)
			b.signal(task.End, 0)
			if encoded := b.sent[0][0].typed == nil; encoded != wire {
				t.Errorf("%s: encoded is %v, want %v", partitioning, encoded, wire)
			}
			if got := [2]string{strings.Join(b.received(0), " "), strings.Join(b.received(1), " ")}; got != want {
				t.Errorf("%s, wire %v: got %q, want %q", partitioning, wire, got, want)
			}
		}
	}
}

func TestWatermarkWaitsForAFlushButNotForALateRecord(t *testing.T) {
	for _, wire := range []bool{false, true} {
		b := newBench(t, 100, Settings{Partitioning: graph.Hash, Timed: true, Wire: wire})
		b.push([]string{"a"}, -10)
		b.signal(task.Watermark, 5)
		b.push([]string{"b"}, 20)
		b.signal(task.Watermark, 15)
		b.push([]string{"c"}, 15)
		b.signal(task.Watermark, 16)
		b.signal(task.Flush, 0)
		if got, want := b.received(1), []string{"[a b] [-10 20]", "w15", "[c] [15]", "w16"}; !slices.Equal(got, want) {
			t.Errorf("wire %v: got %q, want %q", wire, got, want)
		}
	}
}

func TestAWatermarkFollowsAFullBatchAndLeavesOtherLanesAlone(t *testing.T) {
	b := newBench(t, 2, Settings{Partitioning: graph.Hash, Timed: true})
	b.push([]string{"a", "bb"}, 1, 2)
	b.signal(task.Watermark, 5)
	b.push([]string{"c"}, 6)
	if full, other := b.received(1), b.sent[0]; !slices.Equal(full, []string{"[a c] [1 6]", "w5"}) || len(other) > 0 {
		t.Errorf("the full lane has sent %q, and the other %d messages", full, len(other))
	}
	b.push([]string{"dd"}, 4)
	b.signal(task.Flush, 0)
	if got, want := b.received(0), []string{"[bb] [2]", "w5", "[dd] [4]"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestMessagesAreBoundedInBytes(t *testing.T) {
	b := newBench(t, 1024, Settings{Partitioning: graph.Broadcast})
	b.push(slices.Repeat([]string{strings.Repeat("x", task.MaxBatchBytes/2)}, 10))
	if len(b.sent[0]) != 5 {
		t.Fatalf("ten records of half a batch each went in %d messages", len(b.sent[0]))
	}
}

func TestDamagedFrameIsAnError(t *testing.T) {
	b := newBench(t, 2, Settings{Partitioning: graph.Broadcast, Timed: true, Wire: true})
	b.push([]string{"a", "b"}, 1000, 2000)
	frame := b.sent[0][0].frame
	if err := b.buffers.decode(frame[:len(frame)-1], b.buffers.get(0)); err == nil {
		t.Fatal("a truncated frame was read")
	}
}
