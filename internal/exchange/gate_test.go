package exchange

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/spill"
	"github.com/sluice-engine/sluice/internal/task"
)

// script is a channel's messages: wN is a watermark, bN a barrier, "end" the
// end, "-" a poll that finds nothing, and anything else a batch.
type script []string

func (s *script) Poll() (Message, bool) {
	if len(*s) == 0 {
		return Message{}, false
	}
	word := (*s)[0]
	*s = (*s)[1:]
	var event task.Event
	if _, err := fmt.Sscanf(word, "w%d", &event.Value); err == nil {
		event.Kind = task.Watermark
	} else if _, err := fmt.Sscanf(word, "b%d", &event.Value); err == nil {
		event.Kind = task.Barrier
	} else if word == "end" {
		event.Kind = task.End
	}
	return Message{Event: event, frame: []byte(word)}, word != "-"
}

func TestGate(t *testing.T) {
	for _, c := range []struct {
		name     string
		channels []string
		want     string
	}{
		{"the lowest watermark counts", []string{"w5 w9", "- - w7 w20"}, "w7 w9"},
		{"an ended channel holds nothing back", []string{"w5", "w3 end"}, "w3 w5"},
		{"a channel with no time holds nothing back", []string{"w5", "untimed"}, "w5 untimed"},
		{"channels with no time make no watermark", []string{"untimed end", "untimed"}, "untimed untimed"},
		{"records after a barrier wait for the others", []string{"b1 x y", "p q b1 r"}, "p q b1 x r y"},
		{"an end stands in for a barrier", []string{"b1 x", "p q end"}, "p q b1 x"},
		{"a newer barrier replaces one that was given up", []string{"b1 x b2 y", "p b2 q"}, "p x b2 q y"},
		{"a stale barrier is passed over", []string{"b2 x", "b1 p b2"}, "p b2 x"},
		{"the input ends when every channel has", []string{"x end", "- - p end"}, "x p ended"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var seen []string
			gate := NewGate(func(event task.Event) error {
				if letter := map[task.EventKind]string{task.Watermark: "w", task.Barrier: "b"}[event.Kind]; letter != "" {
					seen = append(seen, fmt.Sprint(letter, event.Value))
				}
				return nil
			})
			for _, text := range c.channels {
				gate.Add(new(script(strings.Fields(text))), func(message Message, _ int) error {
					seen = append(seen, string(message.frame))
					return nil
				}, !strings.HasPrefix(text, "untimed"))
			}
			for range 30 {
				if progress, err := gate.Step(); err != nil {
					t.Fatal(err)
				} else if progress == task.Ended {
					seen = append(seen, "ended")
					break
				}
			}
			if got := strings.Join(seen, " "); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestAStoredChannelsWatermarksAreBelowAllThatFollows(t *testing.T) {
	store := NewStore(&task.Job{Memory: memory.NewBudget(1 << 30), Disk: spill.NewDisk(t.TempDir())})
	outlet := store.Create(control.ResultID{}, 0, 1, true, func(int64) {})[0]
	for _, earliest := range []int64{10, 30, 20, 20, 40} {
		task.Must(outlet.Send(Message{earliest: earliest}))
	}
	task.Must(outlet.Send(Message{Event: task.Event{Kind: task.End}}))
	var seen []string
	inlet := openStored(t, store, 0, true)
	for message, _ := inlet.Poll(); message.Event.Kind != task.End; message, _ = inlet.Poll() {
		if message.Event.Kind == task.Watermark {
			seen = append(seen, fmt.Sprint("w", message.Event.Value))
		} else {
			seen = append(seen, fmt.Sprint(message.earliest))
		}
	}
	if got, want := strings.Join(seen, " "), "w9 10 w19 30 20 20 w39 40"; got != want {
		t.Fatalf("got %q, want %q", got, want)
	}
}
