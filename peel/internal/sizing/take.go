package sizing

import (
	"fmt"
	"math"
	"slices"
)

// taken says which inputs came from stored runs.
type taken struct {
	Folder string   `json:"folder"`
	Series string   `json:"series"`
	Runs   int      `json:"runs"`
	Inputs []input  `json:"inputs"`
	Notes  []string `json:"notes,omitempty"`
}

type input struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	From  string `json:"from"`
}

func (t *taken) add(name, value, from string) { t.Inputs = append(t.Inputs, input{name, value, from}) }

// take fills in what the flags left open. The fits ignore the flags, which may be of another job or site.
func (r *request) take(s series, j *job, instance *instanceType) (*taken, error) {
	t := &taken{Folder: r.results, Series: s.name, Runs: len(slices.Concat(s.settings...)), Inputs: []input{}}
	for _, other := range s.others {
		t.Notes = append(t.Notes, "The runs of "+other+" are left out, as their work may differ.")
	}
	if err := r.takeTimes(s, j, t); err != nil {
		return nil, err
	}
	r.takeMemory(s, j, t)
	if node, found := s.workerNode(); found && r.instancesFile == "" {
		if instance.Cores == 0 {
			instance.Cores = coreCount(node.Cores)
			t.add("cores", fmt.Sprint(node.Cores), "the node "+node.Name)
		}
		if instance.Memory == 0 && node.Memory > 0 {
			instance.Memory = size(node.Memory)
			t.add("memory", instance.Memory.String(), "the node "+node.Name)
		}
	}
	return t, nil
}

func (r *request) takeTimes(s series, j *job, t *taken) error {
	if j.Work > 0 && r.overhead != nil {
		return nil
	}
	points, oversubscribed := s.times()
	fit := fitLine(points)
	least, most := rangeOfX(points)
	from := fmt.Sprintf("%d median times on %.0f to %.0f slots, fitted within %.0f%%", len(points), 1/most, 1/least, 100*fit.worstMiss(points))
	if least == most {
		from = fmt.Sprintf("the median time with slots=%.0f in all", 1/most)
		t.Notes = append(t.Notes, "One number of slots cannot tell overhead from work, so all the time is taken as work, and larger clusters look too fast.")
	}
	if oversubscribed {
		t.Notes = append(t.Notes, "Some nodes had more slots than cores. Only as many as their cores are counted.")
	}
	if j.Work == 0 {
		if fit.slope <= 0 {
			return fmt.Errorf("the runs of %s get no faster with more slots, so they give no work to divide: measure a larger job, or give --tasks and --task-time", s.name)
		}
		j.Work = fit.slope
		t.add("work", spellTime(j.Work), from)
		switch {
		case r.tasks > 0:
			t.add("task time", spellTime(j.Work/float64(r.tasks)), "the work over --tasks")
		case r.taskTime > 0:
			j.Tasks = int64(min(max(math.Round(j.Work/r.taskTime.Seconds()), 1), 1e18))
			t.add("tasks", fmt.Sprint(j.Tasks), "the work over --task-time")
		}
	}
	if r.overhead == nil {
		j.Overhead = fit.intercept
		t.add("overhead", spellTime(j.Overhead), from)
	}
	return nil
}

func (r *request) takeMemory(s series, j *job, t *taken) {
	if r.taskMemory != nil && r.overheadMemory != nil {
		return
	}
	points := s.memoryPeaks()
	if len(points) == 0 {
		t.Notes = append(t.Notes, "The runs have no samples of memory.")
		return
	}
	fit := fitLine(points)
	least, most := rangeOfX(points)
	from := fmt.Sprintf("peaks of nodes with %.0f to %.0f slots, fitted within %.0f%%", least, most, 100*fit.worstMiss(points))
	if least == most {
		from = fmt.Sprintf("the peak of a node with slots=%.0f", most)
		t.Notes = append(t.Notes, "Every node had the same number of slots, so all its memory is put down to tasks.")
	}
	if r.taskMemory == nil {
		j.TaskMemory = size(math.Round(fit.slope))
		t.add("task memory", j.TaskMemory.String(), from)
	}
	if r.overheadMemory == nil {
		j.OverheadMemory = size(math.Round(fit.intercept))
		t.add("overhead memory", j.OverheadMemory.String(), from)
	}
}
