package scheduler

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
)

// seat is a slice of a batch stage, or a slot of the streaming one.
type seat struct{ stage, slice int }

func (j *job) isHard(source *graph.Node) bool {
	return j.settings.Recovers && (j.settings.Hard || source.Is(graph.StaysLocal))
}

// bind carries out hard placement: it ties a source's subtasks to live hosts that
// between them have every split, and in a batch stage ties the splits to the subtasks.
func (j *job) bind(s *source) error {
	hosts, hostOf, err := j.cover(s)
	if err != nil || len(hosts) == 0 {
		return err
	}
	if j.traits[s.stage].resident {
		return fmt.Errorf("%s has hard placement, and shares its slots with the result of a delta iteration, which stays where that ran: give the source another SlotGroup", s.Node)
	}
	seats, first := s.Parallelism, j.plan.Chains[s.Chain].FirstSlot
	if s.Streaming {
		seats = len(hosts) // the others run anywhere, and get the splits that are there
	}
	subtasksOn := map[string][]int{}
	for subtask := range seats {
		host, at := hosts[subtask%len(hosts)], seat{s.stage, first + subtask}
		if other := j.run.bindings[at]; other != "" && other != host {
			return fmt.Errorf("subtask %d of %s must run on %s, and shares its slot with a source that must run on %s: give one of them another SlotGroup", subtask, s.Node, host, other)
		}
		j.run.bindings[at], subtasksOn[host] = host, append(subtasksOn[host], subtask)
	}
	if s.Streaming {
		return nil
	}
	s.bound, s.left = make([][]control.Split, seats), 0
	turns := map[string]int{}
	for number, split := range s.splits {
		host := hostOf[number]
		subtask := turns[host] % seats
		if there := subtasksOn[host]; there != nil {
			subtask = there[turns[host]%len(there)]
		}
		s.bound[subtask] = append(s.bound[subtask], split)
		turns[host]++
	}
	return nil
}

// cover picks a live host for each split that has hosts, using no more than the source has subtasks.
func (j *job) cover(s *source) (hosts, hostOf []string, err error) {
	wanted := j.plan.LabelsOf(s.stage, j.plan.Chains[s.Chain].FirstSlot)
	choices, order := make([][]string, len(s.splits)), []int{}
	for number, split := range s.splits {
		choices[number] = slices.DeleteFunc(slices.Clone(split.Hosts), func(host string) bool { return !j.lives(host, wanted) })
		if len(choices[number]) > 0 {
			order = append(order, number)
		} else if len(split.Hosts) > 0 {
			return nil, nil, fmt.Errorf("%s is only on %s, where no TaskManager runs%s, and the placement of %s is hard", split.ID, strings.Join(split.Hosts, ", "), withLabels(wanted), s.Node)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return len(choices[a]) - len(choices[b]) })
	hostOf, load := make([]string, len(s.splits)), map[string]int{}
	for _, number := range order {
		open := choices[number]
		if len(hosts) == s.Parallelism {
			if open = slices.DeleteFunc(open, func(host string) bool { return load[host] == 0 }); len(open) == 0 {
				return nil, nil, fmt.Errorf("the splits of %s lie on more hosts than it has subtasks (%d), and its placement is hard: raise its parallelism", s.Node, s.Parallelism)
			}
		}
		host := slices.MinFunc(open, func(a, b string) int { return cmp.Compare(load[a], load[b]) })
		if load[host] == 0 {
			hosts = append(hosts, host)
		}
		hostOf[number] = host
		load[host]++
	}
	return hosts, hostOf, nil
}

func withLabels(wanted []string) string {
	if wanted == nil {
		return ""
	}
	return " that has " + strings.Join(wanted, ", ")
}

func (j *job) lives(host string, wanted []string) bool {
	return slices.ContainsFunc(j.pool.at[spot{control.NodeLocal, host}], meeting(wanted, j.fits))
}

// checkBindings fails a run that has yet to use a host that has gone. The next
// binds its splits anew, to their other hosts if they have any.
func (j *job) checkBindings() {
	var gone []string
	for at, host := range j.run.bindings {
		stage := j.run.stages[at.stage]
		if r := stage.regions[min(at.slice, len(stage.regions)-1)]; r.state <= ready && !j.lives(host, j.plan.LabelsOf(at.stage, at.slice)) {
			gone = append(gone, host)
		}
	}
	if len(gone) > 0 {
		j.fail(control.Lostf("hard placement needs the host %s, which has no TaskManager any more", slices.Min(gone)))
	}
}
