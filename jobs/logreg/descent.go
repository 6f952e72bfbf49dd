package logreg

import (
	"fmt"
	"math"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/vector"
)

// slope is the log loss of some rows and its gradient, both summed over them.
type slope struct {
	Rows     int64
	Loss     float64
	Gradient []float64
}

// add turns the probabilities into their errors.
//
// A row's loss is max(z, 0) - y·z - ln q, for its logit z, its label y, and the
// probability q of the likelier class. As q is at least 1/2, hundreds of them can
// be multiplied to share one logarithm.
func (t *slope) add(s *scored) {
	if t.Gradient == nil {
		t.Gradient = make([]float64, 1+s.features.Dim)
	}
	loss, likelihood, errorSum := 0.0, 1.0, 0.0
	errs, labels := s.probabilities[:len(s.logits)], s.labels[:len(s.logits)]
	for i, z := range s.logits {
		p, y := errs[i], labels[i]
		loss += math.Abs(z)/2 + (0.5-y)*z
		if likelihood *= 0.5 + math.Abs(p-0.5); likelihood < 1e-300 {
			loss, likelihood = loss-math.Log(likelihood), 1
		}
		errs[i] = p - y
		errorSum += p - y
	}
	t.Rows += int64(len(errs))
	t.Loss += loss - math.Log(likelihood)
	t.Gradient[0] += errorSum
	vector.AddTransposedProduct(s.features, errs, t.Gradient[1:])
}

// survey returns the penalised mean loss at the model's weights and its gradient,
// and notes how the descent is going.
func (j *job) survey(m *model, parts []slope) (loss float64, gradient []float64, err error) {
	gradient = make([]float64, len(parts[0].Gradient))
	var rows float64
	for _, part := range parts {
		if len(part.Gradient) != len(gradient) {
			return 0, nil, widthError(len(part.Gradient), len(gradient))
		}
		rows, loss = rows+float64(part.Rows), loss+part.Loss
		for i, g := range part.Gradient {
			gradient[i] += g
		}
	}
	if m.Steps == 0 {
		m.Weights, m.Lowest = make([]float64, len(gradient)), math.Ln2
	}
	loss, gradient[0] = loss/rows, gradient[0]/rows
	for i := 1; i < len(gradient); i++ {
		gradient[i] = gradient[i]/rows + j.lambda*m.Weights[i]
		loss += j.lambda / 2 * m.Weights[i] * m.Weights[i]
	}
	// A weight that is not finite makes the loss so too.
	if !isFinite(loss) {
		return 0, nil, j.diverged("after step %d its numbers are too large to hold", m.Steps)
	}
	const rounding = 1e-10
	if m.Lowest = min(m.Lowest, loss); loss > m.Lowest+rounding {
		m.Setback = m.Steps
	}
	return loss, gradient, nil
}

func (j *job) step(_ *dataflow.Subtask, m *model, parts []slope) error {
	_, gradient, err := j.survey(m, parts)
	for i, g := range gradient {
		m.Weights[i] -= j.rate * g
	}
	m.Steps++
	return err
}

// check judges the finished descent. Short enough steps always lower the loss, but
// a descent that overshoots at first can still recover. One that cannot mostly
// swings to and fro with finite weights, so both of the last two steps must be good.
func (j *job) check(s *dataflow.Subtask, m *model, parts []slope) error {
	loss, _, err := j.survey(m, parts)
	switch {
	case err != nil:
		return err
	case m.Setback > 0 && m.Setback >= m.Steps-1:
		return j.diverged("after step %d the loss is above the %.6g that it had been down to", m.Setback, m.Lowest)
	case m.Setback > 0:
		s.Logger().Warn("the descent overshot and then recovered; a lower --rate may do better", "last_bad_step", m.Setback)
	}
	s.Gauge("loss").Set(loss)
	return nil
}

func (j *job) diverged(format string, args ...any) error {
	advice := "or scale each feature to a mean of 0 and a deviation of 1"
	if j.rate*j.lambda >= 1 {
		advice = "and keep --rate times --lambda below 1"
	}
	return dataflow.Permanent(fmt.Errorf("the descent diverges: %s; lower --rate from %v, %s", fmt.Sprintf(format, args...), j.rate, advice))
}
