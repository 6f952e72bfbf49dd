package eventtime

import (
	"math/rand/v2"
	"testing"
)

func TestTrackerAgreesWithAScanOfItsSplits(t *testing.T) {
	type model struct {
		watermark int64
		idle      bool
	}
	for seed := range uint64(200) {
		chance := rand.New(rand.NewPCG(seed, 0))
		tracker, splits, highest := NewTracker(), map[int]model{}, int64(None)
		for step := range 200 {
			number := chance.IntN(8)
			split := tracker.Split(number)
			m, known := splits[number]
			if !known {
				m.watermark = None
			}
			splits[number] = m
			switch chance.IntN(8) {
			case 0:
				tracker.Remove(split)
				delete(splits, number)
			case 1:
				tracker.SetIdle(split)
				splits[number] = model{m.watermark, true}
			case 2:
				tracker.Advance(split, None)
				splits[number] = model{m.watermark, false}
			case 3:
			default:
				to := int64(step + chance.IntN(100) - 100)
				tracker.Advance(split, to)
				splits[number], highest = model{max(m.watermark, to), false}, max(highest, to)
			}

			lowest, reading := int64(End), int64(End)
			for _, m := range splits {
				if !m.idle {
					lowest = min(lowest, m.watermark)
				}
				if !m.idle && m.watermark != None {
					reading = min(reading, m.watermark)
				}
			}
			got := int64(End)
			if holder := tracker.Lowest(); holder != nil {
				got = holder.Watermark
			}
			if got != lowest || tracker.Reading() != reading || tracker.Highest() != highest {
				t.Fatalf("seed %d, step %d: got %d, %d, %d, want %d, %d, %d", seed, step, got, tracker.Reading(), tracker.Highest(), lowest, reading, highest)
			}
		}
	}
}
