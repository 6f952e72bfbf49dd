package exchange

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice-engine/sluice/internal/codec"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/link"
	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/spill"
	"github.com/sluice-engine/sluice/internal/task"
)

const linkTimeout = 10 * time.Second

var writingWorker = control.Peer{Worker: 1, Address: "there"}

// wire is the Peers of two workers, joined in memory.
type wire struct {
	dialled, accepted chan *link.Conn
}

func (w wire) Dial(ctx context.Context, _ control.Peer) (*link.Conn, error) {
	return wire{accepted: w.dialled}.Accept(ctx)
}

func (w wire) Accept(ctx context.Context) (*link.Conn, error) {
	select {
	case conn := <-w.accepted:
		return conn, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// twoWorkers has room for one connection, from the reading worker to the writing one.
type twoWorkers struct {
	t                *testing.T
	job              *task.Job
	store            *Store
	writing, reading *Network
	// toReader and toWriter are the connection's ends, for a test that plays a worker itself.
	toReader, toWriter *link.Conn
	raw                net.Conn
}

// between runs a test with both workers, or else without the one that the test plays.
func between(t *testing.T, name, plays string, test func(*twoWorkers)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			job := &task.Job{
				Plan: &graph.Plan{Graph: graph.Graph{Nodes: make([]graph.Node, 1)}}, BatchSize: 100,
				Memory: memory.NewBudget(1 << 30), Disk: spill.NewDisk(t.TempDir()),
			}
			near, far := net.Pipe()
			w := &twoWorkers{t: t, job: job, store: NewStore(job), toWriter: link.New(near, linkTimeout), toReader: link.New(far, linkTimeout), raw: far}
			ends := wire{dialled: make(chan *link.Conn, 1), accepted: make(chan *link.Conn, 1)}
			if plays != "writer" {
				ends.accepted <- w.toReader
			}
			ends.dialled <- w.toWriter
			w.writing, w.reading = NewNetwork(writingWorker.Worker, w.store, ends), NewNetwork(2, NewStore(job), wire{dialled: ends.dialled})
			defer func() {
				w.reading.Close()
				w.writing.Close()
				w.toReader.Close()
				w.toWriter.Close()
				w.store.Release(control.ResultID{})
			}()
			test(w)
		})
	})
}

func (w *twoWorkers) newTask() *task.Task { return task.New(w.t.Context(), w.job, control.Task{}, nil) }

// poll waits for as long as a broken connection may take to show.
func poll(inlet Inlet) (message Message, err error) {
	arrived := false
	for waited := time.Duration(0); !arrived && err == nil; waited += blameAfter {
		if waited > 2*linkTimeout {
			return message, errors.New("nothing arrives")
		}
		synctest.Wait()
		if err = task.Guard(func() error { message, arrived = inlet.Poll(); return nil }); !arrived {
			time.Sleep(blameAfter)
		}
	}
	return message, err
}

func (w *twoWorkers) wantLost(err error, cause string) {
	w.t.Helper()
	if lost, ok := errors.AsType[*control.Lost](err); !ok || lost.Worker != writingWorker.Worker || !strings.Contains(lost.Cause, cause) {
		w.t.Errorf("got %v, want the loss of the writing worker for %q", err, cause)
	}
}

func stringEdge() *edge[string] {
	records, _ := codec.For[string]()
	return NewEdge(records, nil).(*edge[string])
}

func numbered(count int) (records []string) {
	for i := range count {
		records = append(records, fmt.Sprintf("%0100d", i))
	}
	return records
}

// write sends records, each with its number as its time, then some events and the end.
func (w *twoWorkers) write(producer *task.Task, settings Settings, outlets []Outlet, records []string, events ...task.Event) error {
	writer, times := stringEdge().Writer(producer.Add(0), settings, outlets), make([]int64, len(records))
	for i := range times {
		times[i] = int64(i)
	}
	err := writer.Inputs[0].(func(task.Batch[string]) error)(task.Batch[string]{Records: records, Times: times})
	for _, event := range append(events, task.Event{Kind: task.End}) {
		err = errors.Join(err, writer.Handle(event))
	}
	return err
}

type arrivals struct {
	records []string
	times   []int64
	events  []task.Event
}

// drain reads a channel to its end, or to its first error.
func drain(inlet Inlet) (got arrivals, err error) {
	receive := stringEdge().receiver(Settings{}, func(batch task.Batch[string]) error {
		got.records, got.times = append(got.records, batch.Records...), append(got.times, batch.Times...)
		return nil
	})
	for err == nil {
		var message Message
		switch message, err = poll(inlet); {
		case err != nil || message.Event.Kind == task.End:
			return got, err
		case message.Event.Kind != 0:
			got.events = append(got.events, message.Event)
		default:
			err = receive(message, 0)
		}
	}
	return got, err
}

func TestAPipelinedChannelCarriesRecordsTimesAndEvents(t *testing.T) {
	for _, encoded := range []bool{false, true} {
		between(t, fmt.Sprint("encoded ", encoded), "", func(w *twoWorkers) {
			settings, records := Settings{Partitioning: graph.Forward, Timed: true, Wire: encoded}, numbered(5000)
			events := []task.Event{{Kind: task.Watermark, Value: -5}, {Kind: task.Barrier, Value: 1}, {Kind: task.Barrier, Value: 1 << 40, Whole: true}}
			producer, consumer := w.newTask(), w.newTask()
			// The credit is there before the producer is.
			inlet := w.reading.Inlet(consumer, Channel{}, writingWorker)
			synctest.Wait()
			go func() {
				task.Must(w.write(producer, settings, []Outlet{w.writing.Outlet(producer, Channel{}, settings)}, records, events...))
			}()
			got, err := drain(inlet)
			if err != nil || !slices.Equal(got.records, records) || len(got.times) != 5000 || got.times[4999] != 4999 || !slices.Equal(got.events, events) {
				w.t.Errorf("got %d records, %d times and %v: %v", len(got.records), len(got.times), got.events, err)
			}
			if bytes := consumer.RemoteBytes.Load(); bytes < 5000*100 {
				w.t.Errorf("it counts %d remote bytes", bytes)
			}
		})
	}
}

// flood sends on a channel until its producer is cancelled, and counts what it has sent.
func (w *twoWorkers) flood(c Channel) *atomic.Int64 {
	outlet, sent := w.writing.Outlet(w.newTask(), c, Settings{}), new(atomic.Int64)
	go func() {
		for outlet.Send(Message{frame: fmt.Append(nil, sent.Load())}) == nil {
			sent.Add(1)
		}
	}()
	return sent
}

func TestCreditsBoundEachChannelByItself(t *testing.T) {
	between(t, "one is never read", "", func(w *twoWorkers) {
		slow, quick := w.flood(Channel{Consumer: 0}), w.flood(Channel{Consumer: 1})
		if synctest.Wait(); slow.Load()+quick.Load() > 0 {
			w.t.Fatal("something is sent before there is a consumer")
		}
		w.reading.Inlet(w.newTask(), Channel{Consumer: 0}, writingWorker)
		inlet := w.reading.Inlet(w.newTask(), Channel{Consumer: 1}, writingWorker)
		for read := range int64(20 * farCredit) {
			if synctest.Wait(); quick.Load()-read > farCredit || quick.Load()-read <= farCredit/2 {
				w.t.Fatalf("%d are sent when %d are read", quick.Load(), read)
			}
			if message, err := poll(inlet); string(message.frame) != fmt.Sprint(read) {
				w.t.Fatalf("message %d is %q: %v", read, message.frame, err)
			}
		}
		if slow.Load() != farCredit {
			w.t.Errorf("%d are sent on the channel that is not read", slow.Load())
		}
	})
}

// storeResult stores records in two channels, and returns those of the second.
func (w *twoWorkers) storeResult() (second []string) {
	records := numbered(30_000)
	outlets := w.store.Create(control.ResultID{}, 0, 2, false, func(int64) {})
	task.Must(w.write(w.newTask(), Settings{Partitioning: graph.Rebalance, Blocking: true}, outlets, records))
	for i := 1; i < len(records); i += 2 {
		second = append(second, records[i])
	}
	return second
}

func (w *twoWorkers) open(channel int) (Inlet, error) {
	inlets, err := w.reading.NewReader(w.newTask()).Open(control.Input{Holders: []control.Peer{writingWorker}}, 0, 1, channel, false)
	if err != nil {
		return nil, err
	}
	return inlets[0], nil
}

func TestABlockingResultIsReadFromAfarInMemoryAndOnDisk(t *testing.T) {
	between(t, "twice", "", func(w *twoWorkers) {
		want := w.storeResult()
		for _, where := range []string{"in memory", "on disk"} {
			inlet, err := w.open(1)
			task.Must(err)
			if got, err := drain(inlet); err != nil || !slices.Equal(got.records, want) {
				w.t.Errorf("%s: got %d of %d records: %v", where, len(got.records), len(want), err)
			}
			if _, err := w.store.Reclaim(1 << 30); err != nil || w.job.Memory.Used() != 0 {
				w.t.Fatalf("it stays in memory: %v", err)
			}
		}
	})
}

func TestAResultThatIsNotThereWholeIsALoss(t *testing.T) {
	for name, prepare := range map[string]func(*twoWorkers){
		"never made":      func(*twoWorkers) {},
		"not ended":       func(w *twoWorkers) { w.store.Create(control.ResultID{}, 0, 3, false, nil) },
		"no such channel": func(w *twoWorkers) { w.storeResult() },
	} {
		between(t, name, "", func(w *twoWorkers) {
			prepare(w)
			_, err := w.open(2)
			w.wantLost(err, errGone.Error())
		})
	}
	between(t, "released while it is read", "", func(w *twoWorkers) {
		w.storeResult()
		inlet, err := w.open(1)
		task.Must(err)
		w.store.Release(control.ResultID{})
		_, err = drain(inlet)
		w.wantLost(err, errGone.Error())
	})
}

func TestABrokenConnectionIsALossAndNeverAnEnd(t *testing.T) {
	between(t, "pipelined", "", func(w *twoWorkers) {
		inlet, outlet := w.reading.Inlet(w.newTask(), Channel{}, writingWorker), w.writing.Outlet(w.newTask(), Channel{}, Settings{})
		task.Must(outlet.Send(Message{Event: task.Event{Kind: task.Barrier}}))
		synctest.Wait()
		w.raw.Close()
		got, err := drain(inlet)
		if w.wantLost(err, link.ErrClosed.Error()); len(got.events) != 1 {
			w.t.Error("what had arrived is dropped")
		}
	})
	between(t, "blocking", "", func(w *twoWorkers) {
		w.storeResult()
		inlet, err := w.open(1)
		task.Must(err)
		first, _ := inlet.Poll()
		task.Must(first.spilled.eachFrame(new(spill.Buffer), func([]byte) error { return nil }))
		w.raw.Close()
		_, err = drain(inlet)
		w.wantLost(err, "cannot be read from")
		_, err = w.open(1)
		w.wantLost(err, "cannot be read from")
	})
	between(t, "silent", "writer", func(w *twoWorkers) {
		w.toReader.SetTimeout(time.Hour)
		_, err := drain(w.reading.Inlet(w.newTask(), Channel{}, writingWorker))
		w.wantLost(err, "no heartbeat")
	})
}
