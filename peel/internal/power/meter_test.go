package power

import (
	"context"
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/sluice-engine/sluice/peel/internal/results"
)

// fakeNode answers with read, whatever the patterns.
type fakeNode struct {
	name string
	read func(patterns []string) (map[string]string, error)
}

func (n fakeNode) Name() string { return n.name }
func (n fakeNode) Read(_ context.Context, patterns ...string) (map[string]string, error) {
	return n.read(patterns)
}

func named(names ...string) (nodes []Node) {
	for _, name := range names {
		nodes = append(nodes, fakeNode{name: name})
	}
	return nodes
}

func decode(t *testing.T, settings string) (config Config) {
	t.Helper()
	decoder := yaml.NewDecoder(strings.NewReader("{" + settings + "}"))
	decoder.KnownFields(true)
	must(t, decoder.Decode(&config))
	return config
}

func open(t *testing.T, settings, folder string, nodes ...Node) *Meter {
	t.Helper()
	m, err := Open(t.Context(), "rack", decode(t, settings), nodes, folder)
	must(t, err)
	t.Cleanup(m.Close)
	return m
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 1e-6) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// once is the first sample of a meter that does not use counters.
func once(t *testing.T, m *Meter) results.Watts { return m.Record(t.Context(), time.Hour)()[0] }

func wantWatts(t *testing.T, sample results.Watts, want float64) {
	t.Helper()
	if sample.Watts == nil || sample.Error != "" {
		t.Fatalf("got a gap at %v s, want %v W: %s", sample.At, want, sample.Error)
	}
	near(t, "watts", *sample.Watts, want)
}

func wantGap(t *testing.T, sample results.Watts, reason string) {
	t.Helper()
	if sample.Watts != nil || sample.Error == "" || !strings.Contains(sample.Error, reason) {
		t.Errorf("got %+v, want a gap that says %q", sample, reason)
	}
}

// recordFor samples once a second, and needs synctest's clock.
func recordFor(t *testing.T, m *Meter, length time.Duration) []results.Watts {
	stop := m.Record(t.Context(), time.Second)
	time.Sleep(length)
	return stop()
}

// sourceFunc is a source of instant readings.
type sourceFunc func(ctx context.Context) (float64, error)

func (f sourceFunc) watts(ctx context.Context) (float64, error) { return f(ctx) }
func (sourceFunc) close()                                       {}

func meterOf(f sourceFunc) *Meter { return &Meter{source: f, redactor: strings.NewReplacer()} }

func TestRecordingSamplesFromStartToStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		samples := recordFor(t, meterOf(func(context.Context) (float64, error) { return 80, nil }), 2500*time.Millisecond)
		if len(samples) != 4 {
			t.Fatalf("got %d samples", len(samples))
		}
		for i, at := range []float64{0, 1, 2, 2.5} {
			near(t, "time", samples[i].At, at)
			wantWatts(t, samples[i], 80)
		}
	})
}

func TestSilentMeterTimesOutAndInterruptionIsNoGap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 7*time.Second)
		defer cancel()
		stop := meterOf(func(ctx context.Context) (float64, error) {
			<-ctx.Done()
			return 0, ctx.Err()
		}).Record(ctx, time.Second)
		time.Sleep(time.Minute)
		if len(stop()) != 1 {
			t.Fatalf("got %+v", stop())
		}
		wantGap(t, stop()[0], "no reading within 5s")
	})
}
