package dispatcher

import (
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/scheduler"
	"github.com/sluice-engine/sluice/internal/timings"
)

// Predict runs the scheduler on a batch job, with simulated nodes that take the times of a profile.
func Predict(plan *graph.Plan, profile *timings.Profile, policy control.Policy, margins timings.Margins) (*timings.Prediction, error) {
	plain, err := scheduler.Predict(plan, profile, policy, timings.Margins{})
	if err != nil {
		return nil, err
	}
	padded, err := scheduler.Predict(plan, profile, policy, margins)
	if err != nil {
		return nil, err
	}
	return timings.NewPrediction(string(policy), plain, padded, margins), nil
}
