package logreg

import "github.com/sluice-engine/sluice/dataflow"

// outcomes counts rows by their label, and then by the prediction.
type outcomes [2][2]int64

func (o *outcomes) add(s *scored) {
	for i, logit := range s.logits {
		predicted := 0
		if logit > 0 {
			predicted = 1
		}
		o[int(s.labels[i])][predicted]++
	}
}

// report puts the figures in the job's summary. One that would be 0/0 is 0.
func report(s *dataflow.Subtask, _ *model, parts []outcomes) error {
	var rejected, falseAlarms, missed, found int64
	for _, o := range parts {
		rejected, falseAlarms = rejected+o[0][0], falseAlarms+o[0][1]
		missed, found = missed+o[1][0], found+o[1][1]
	}
	share := func(name string, right, wrong int64) {
		s.Gauge(name).Set(float64(right) / float64(max(right+wrong, 1)))
	}
	share("accuracy", found+rejected, falseAlarms+missed)
	share("precision", found, falseAlarms)
	share("recall", found, missed)
	share("F1", 2*found, falseAlarms+missed)
	return nil
}
