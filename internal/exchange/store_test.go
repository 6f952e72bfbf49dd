package exchange

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/spill"
	"github.com/sluice-engine/sluice/internal/task"
)

func TestAResultIsWholeWheneverItIsEvictedAndThoughThatFails(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "not there at first")
	job := &task.Job{Memory: memory.NewBudget(1 << 30), Disk: spill.NewDisk(folder)}
	store := NewStore(job)
	outlets := store.Create(control.ResultID{}, 0, 2, false, func(int64) {})
	var want [2][]string
	for i := range 40 {
		text := fmt.Sprint("frame ", i)
		task.Must(outlets[i%2].Send(Message{frame: []byte(text), bytes: 20_000}))
		if want[i%2] = append(want[i%2], text); i == 9 || i == 29 {
			if freed, err := store.Reclaim(1); (err != nil) != (i == 9) || (freed > 0) != (i == 29) {
				t.Fatalf("after frame %d, %d bytes were freed: %v", i, freed, err)
			}
			task.Must(os.MkdirAll(folder, 0o777))
		}
	}
	for channel, outlet := range outlets {
		task.Must(outlet.Send(Message{Event: task.Event{Kind: task.End}}))
		var got []string
		inlet := openStored(t, store, channel, false)
		for message, _ := inlet.Poll(); message.Event.Kind != task.End; message, _ = inlet.Poll() {
			task.Must(message.spilled.eachFrame(new(spill.Buffer), func(frame []byte) error {
				got = append(got, string(frame))
				return nil
			}))
		}
		if !slices.Equal(got, want[channel]) {
			t.Errorf("channel %d has %q", channel, got)
		}
	}
	store.Release(control.ResultID{})
	if err := job.Disk.Close(); err != nil || job.Memory.Used() != 0 {
		t.Errorf("%d bytes are held: %v", job.Memory.Used(), err)
	}
}

func openStored(t *testing.T, store *Store, channel int, watermarks bool) Inlet {
	reader := NewNetwork(0, store, nil).NewReader(task.New(t.Context(), store.job, control.Task{}, nil))
	inlets, err := reader.Open(control.Input{Holders: make([]control.Peer, 1)}, 0, 1, channel, watermarks)
	task.Must(err)
	return inlets[0]
}
