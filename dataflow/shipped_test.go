package dataflow_test

import (
	"testing"

	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
)

func TestAShippedFileIsFoundByItsName(t *testing.T) {
	var path string
	define := func(env *dataflow.Env) error {
		path = env.Shipped("model")
		values.Collect(values.Slice(env, []int{1}))
		return nil
	}
	r := newRig(t)
	if r.run(define, dataflow.WithShipped("model", "/model.bin"), dataflow.WithShipped("words", "/words.txt")); path != "/model.bin" {
		t.Errorf("the model is at %q", path)
	}
	_, err := dataflow.Run(t.Context(), define, dataflow.WithShipped("words", "/words.txt"))
	r.wantError(err, "the job needs the file model: give it with --ship")
}
