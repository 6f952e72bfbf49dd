package metrics

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/control"
)

// expect scrapes an operator, and looks for some lines.
func expect(t *testing.T, o api.Operator, lines ...string) {
	t.Helper()
	answer := httptest.NewRecorder()
	Handler(func(s Scrape) { s.operator(&o) }).ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for _, line := range lines {
		if !strings.Contains(answer.Body.String(), "\n"+line+"\n") {
			t.Fatalf("%s is not in:\n%s", line, answer.Body)
		}
	}
}

func TestBucketsAreCumulative(t *testing.T) {
	items := control.NewHistogram([]float64{1, 2, 5})
	for _, value := range []float64{0, 1, 3, 5, 9} {
		items.Observe(value)
	}
	expect(t, api.Operator{Histograms: map[string]control.Histogram{"items": items}},
		`sluice_user_observations_bucket{name="items",le="1"} 2`, `sluice_user_observations_bucket{name="items",le="2"} 2`,
		`sluice_user_observations_bucket{name="items",le="5"} 4`, `sluice_user_observations_bucket{name="items",le="+Inf"} 5`,
		`sluice_user_observations_sum{name="items"} 18`, `sluice_user_observations_count{name="items"} 5`)
}

func TestOfNamesThatBecomeEqualTheSameOneIsAlwaysKept(t *testing.T) {
	for range 50 {
		expect(t, api.Operator{Counters: map[string]int64{"a\xfe": 1, "a\xff": 2, "b": 3}},
			"sluice_user_events_total{name=\"a?\"} 1", `sluice_user_events_total{name="b"} 3`)
	}
}
