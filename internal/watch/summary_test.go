package watch

import (
	"slices"
	"testing"

	"github.com/sluice-engine/sluice/internal/api"
)

func TestFiguresHaveTheGaugesOfSingleSubtasks(t *testing.T) {
	var job api.Job
	job.Operators = []api.Operator{
		{BySubtask: []int64{0, 0}, Gauges: []api.Gauge{{Name: "level", Value: 7}}},
		{BySubtask: []int64{0}, Gauges: []api.Gauge{{Name: "total", Value: 1234.5}, {Name: "share", Value: 0.25}}},
	}
	if got, want := Figures(job)[1:], []string{"share: 0.25", "total: 1,234.5"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
