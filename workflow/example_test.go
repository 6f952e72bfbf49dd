package workflow_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/workflow"
)

func show[T any](define func(*dataflow.Env) workflow.Step[T]) {
	records, err := try(context.Background(), define)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(records)
}

func ExampleCommand() {
	show(func(env *dataflow.Env) workflow.Step[string] {
		paths := workflow.Each(values.Slice(env, []string{"/data/my scan.nii"}))
		ran := workflow.Command(paths, func(path string) workflow.Call {
			return workflow.Call{Args: []string{"basename", path, ".nii"}}
		}, workflow.Retries(2))
		return workflow.Map(ran, func(_ *dataflow.Subtask, o workflow.Output[string]) (string, error) {
			return strings.TrimSpace(o.Stdout), nil
		})
	})
	// Output: [my scan]
}

func ExampleScan() {
	show(func(env *dataflow.Env) workflow.Step[int] {
		return workflow.Scan(workflow.Range(env, 5), func(_ *dataflow.Subtask, sum, n int) (int, error) { return sum + n, nil })
	})
	// Output: [0 1 3 6 10]
}

func ExampleSplitJoin() {
	times := func(factor int) workflow.Branch[int, int] {
		return func(in workflow.Step[int]) workflow.Step[int] {
			return workflow.Map(in, func(_ *dataflow.Subtask, n int) (int, error) { return factor * n, nil })
		}
	}
	show(func(env *dataflow.Env) workflow.Step[[]int] {
		branches := []workflow.Branch[int, int]{times(2), times(10)}
		return workflow.SplitJoin(workflow.Range(env, 3), workflow.ToAll, branches, func(_ *dataflow.Subtask, _ int, results []int) ([]int, error) {
			return results, nil
		})
	})
	// Output: [[0 0] [2 10] [4 20]]
}
