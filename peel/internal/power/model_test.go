package power

import (
	"errors"
	"fmt"
	"runtime"
	"testing"
	"testing/synctest"
	"time"
)

// busyNode has one core, which is busy for some ticks in every 100. It is out of reach during one second.
func busyNode(name string, busy, downAt int) Node {
	start := time.Now()
	return fakeNode{name, func([]string) (map[string]string, error) {
		halves := int(time.Since(start) / (time.Second / 2))
		if halves/2 == downAt {
			return nil, errors.New("out of reach")
		}
		used, free := halves*busy, halves*(100-busy)
		return map[string]string{"/proc/stat": fmt.Sprintf("cpu  %d 0 %d %d %d 0 0 0 %[1]d 0\ncpu0 1 2 3 4 5 6 7 8 9 0\n", used, used, free, free)}, nil
	}}
}

const twoRatings = "kind: model, idle-watts: 10, peak-watts: 50, hosts: {big: {idle-watts: 100, peak-watts: 300}}"

func TestModelIsAnEstimateWithStatedIdlePower(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		small := busyNode("small", 25, -1)
		m := open(t, twoRatings, "", small, small, busyNode("big", 50, -1))
		power := m.Summarize(recordFor(t, m, 10500*time.Millisecond), series(10, steady), 10.5, 1, 0)
		if !power.Estimate || power.Note != "" || !m.Summarize(nil, nil, 1, 1, 0).Estimate {
			t.Fatalf("got %+v", power)
		}
		near(t, "mean", power.Energy.MeanWatts, 20+200)
		near(t, "idle", *power.Energy.IdleWatts, 110)
	})
}

func TestModelUnderstandsThisMachine(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("there is no /proc/stat")
	}
	files, _ := readFiles([]string{"/proc/stat"})
	_, err := parseTicks(files)
	must(t, err)
}

func TestOneNodeOutOfReachIsAGapForAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := open(t, twoRatings, "", busyNode("small", 25, -1), busyNode("big", 50, 3))
		samples := recordFor(t, m, 19500*time.Millisecond)
		wantGap(t, samples[2], "big: out of reach")
		wantGap(t, samples[3], "no earlier reading")
		wantWatts(t, samples[4], 220)
		near(t, "covered seconds", m.integrate(samples, 19.5).seconds, 17.5)
	})
}
