package power

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

// sysfs is a powercap folder whose counters follow the clock.
type sysfs struct {
	t     *testing.T
	root  string
	start time.Time
	limit int64
	// hidden is a zone whose counter cannot be read.
	hidden string
}

func newSysfs(t *testing.T) *sysfs {
	return &sysfs{t: t, root: t.TempDir(), start: time.Now(), limit: 150e6}
}

func (s *sysfs) read(patterns []string) (map[string]string, error) {
	for folder, zone := range map[string]struct {
		name  string
		watts int64
	}{
		"intel-rapl:0": {"psys", 140}, "intel-rapl-mmio:0": {"package-0", 40},
		"intel-rapl:1": {"package-0", 40}, "intel-rapl:1:0": {"core", 30}, "intel-rapl:1:1": {"dram", 5},
		"intel-rapl:2": {"package-1", 20},
	} {
		files := map[string]string{"name": zone.name, "max_energy_range_uj": fmt.Sprint(s.limit)}
		if folder != s.hidden {
			files["energy_uj"] = fmt.Sprint(zone.watts * time.Since(s.start).Microseconds() % 150e6)
		}
		if err := os.MkdirAll(filepath.Join(s.root, folder), 0o700); err != nil {
			return nil, err
		}
		for name, text := range files {
			if err := os.WriteFile(filepath.Join(s.root, folder, name), []byte(text+"\n"), 0o600); err != nil {
				return nil, err
			}
		}
	}
	return readFiles(patterns)
}

func readFiles(patterns []string) (map[string]string, error) {
	files := map[string]string{}
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			if text, err := os.ReadFile(path); err == nil {
				files[path] = string(text)
			}
		}
	}
	return files, nil
}

func (s *sysfs) meter() *Meter {
	return open(s.t, fmt.Sprintf("kind: rapl, root: %q", s.root), "", fakeNode{"local", s.read})
}

func TestRAPLAddsPackagesAndMemoryAcrossWraps(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newSysfs(t).meter()
		for range 2 { // the counters wrap several times between recordings
			samples := recordFor(t, m, 10500*time.Millisecond)
			for _, sample := range samples {
				wantWatts(t, sample, 65)
			}
			power := m.Summarize(samples, nil, 10.5, 1, 0)
			if power.Estimate || power.Note != "" {
				t.Fatalf("got %+v", power)
			}
			near(t, "joules", power.Energy.Joules, 65*10.5)
			time.Sleep(time.Minute)
		}
	})
}

func TestRAPLSaysWhyItHasNoReading(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSysfs(t)
		s.limit = 0
		samples := recordFor(t, s.meter(), 5500*time.Millisecond)
		wantGap(t, samples[3], "intel-rapl:1/energy_uj wrapped")
		wantWatts(t, samples[4], 65)

		still := open(t, fmt.Sprintf("kind: rapl, root: %q", s.root), "", fakeNode{"local", readFiles})
		wantGap(t, recordFor(t, still, 1500*time.Millisecond)[0], "stand still")

		s = newSysfs(t)
		s.hidden = "intel-rapl:1:1"
		wantGap(t, once(t, s.meter()), "intel-rapl:1:1/energy_uj is unreadable")

		none := open(t, fmt.Sprintf("kind: rapl, root: %q", t.TempDir()), "", fakeNode{"virtual", readFiles})
		wantGap(t, once(t, none), "virtual: there are no RAPL counters")
	})
}
