// Package tracking follows objects through the frames of some cameras whose views
// overlap. It is the model of a workflow whose tasks depend on the frame before.
package tracking

import (
	"cmp"
	"flag"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobs/internal/endpoint"
	"github.com/sluice-engine/sluice/workflow"
)

const maxCameras = 64

// The units of --pace that each step stands for.
const detectCost, trackCost, deduplicateCost, snapshotCost, publishCost = 6, 3, 2, 1, 2

type job struct {
	cameras, frames   int
	seed              uint64
	pace              time.Duration
	publishOn, output string
	ioFlags           dataflow.Option
}

// merged is a frame's objects, each once however many cameras see it.
type merged struct {
	Frame, Detections int
	Objects           []object
}

type row struct {
	Frame, Detections, Objects int
	Snapshot                   string
}

// Define defines the job's flags, and returns what builds it once they are parsed.
func Define(flags *flag.FlagSet) func(*dataflow.Env) error {
	j := &job{ioFlags: endpoint.OutputFlags(flags)}
	flags.IntVar(&j.cameras, "cameras", 3, "how many cameras look along the street")
	flags.IntVar(&j.frames, "frames", 400, "how many frames each takes")
	flags.Uint64Var(&j.seed, "seed", 1, "the same seed gives the same street")
	flags.DurationVar(&j.pace, "pace", 0, "has each task also wait for 1 to 6 times this, and that times its node's label slowdown, as a real model would take")
	flags.StringVar(&j.publishOn, "publish-on", "", "the `label` of the node that takes the snapshots and publishes them (default: any one)")
	flags.StringVar(&j.output, "output", "", "the `folder` for the rows"+endpoint.Outputs)
	return j.build
}

func (j *job) build(env *dataflow.Env) error {
	if j.cameras < 1 || j.cameras > maxCameras || j.frames < 0 || j.pace < 0 {
		return dataflow.Usagef("--cameras must be from 1 to %d, and --frames and --pace must not be negative", maxCameras)
	}
	cameras := make([]workflow.Branch[int, tracker], j.cameras)
	for camera := range cameras {
		cameras[camera] = func(frames workflow.Step[int]) workflow.Step[tracker] { return j.follow(camera, frames) }
	}
	frames := workflow.Range(env, j.frames, dataflow.Name("frames"))
	objects := workflow.SplitJoin(frames, workflow.ToAll, cameras, func(s *dataflow.Subtask, frame int, trackers []tracker) (merged, error) {
		return deduplicate(frame, trackers), j.wait(s, deduplicateCost)
	}, dataflow.Name("deduplicate"))

	pin, on := workflow.Pin("publisher"), dataflow.On(strings.Fields(j.publishOn)...)
	snapshots := workflow.Map(objects, func(s *dataflow.Subtask, m merged) (row, error) {
		return row{m.Frame, m.Detections, len(m.Objects), snapshot(m.Objects)}, j.wait(s, snapshotCost)
	}, dataflow.Name("snapshot"), pin, on)
	published := workflow.Map(snapshots, func(s *dataflow.Subtask, r row) (row, error) {
		s.Counter("objects published").Add(int64(r.Objects))
		return r, j.wait(s, publishCost)
	}, dataflow.Name("publish"), pin, on)
	endpoint.Write(workflow.Results(published), j.output, csv.Of[row](), j.ioFlags)
	return nil
}

func (j *job) follow(camera int, frames workflow.Step[int]) workflow.Step[tracker] {
	detected := workflow.Map(frames, func(s *dataflow.Subtask, frame int) ([]point, error) {
		return detect(photograph(j.seed, j.cameras, camera, frame), camera), j.wait(s, detectCost)
	}, dataflow.Name(fmt.Sprint("detect ", camera+1)))
	return workflow.Scan(detected, func(s *dataflow.Subtask, before tracker, seen []point) (tracker, error) {
		return before.advance(seen), j.wait(s, trackCost)
	}, dataflow.Name(fmt.Sprint("track ", camera+1)))
}

func (j *job) wait(s *dataflow.Subtask, cost float64) error {
	if j.pace == 0 {
		return nil
	}
	slowdown, err := strconv.ParseFloat(cmp.Or(s.Label("slowdown"), "1"), 64)
	if err != nil {
		return dataflow.Permanent(fmt.Errorf("the label slowdown of %s is not a number: %w", s.Label("name"), err))
	}
	select {
	case <-time.After(time.Duration(cost * slowdown * float64(j.pace))):
		return nil
	case <-s.Context().Done():
		return s.Context().Err()
	}
}
