package scheduler

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
)

// unplaced is a run that waits for a cluster to grow onto the hosts that hard placement needs.
type unplaced struct {
	start    *control.Start
	deadline time.Time
	// choices has the hosts of the splits, each list once, and stranded those lists of which none lives.
	choices, stranded [][]string
	// version is the pool's when stranded was worked out.
	version int
}

func (u *unplaced) String() string {
	return fmt.Sprintf("needs a TaskManager on %s, for hard placement", strings.Join(u.stranded[0], " or "))
}

func (j *job) lacksHosts() bool { return j.phase == starting && j.unplaced != nil }

// awaitHosts starts a run, at once unless it needs hosts that the cluster may yet get.
func (j *job) awaitHosts(start *control.Start) {
	u := &unplaced{start: start, deadline: j.now.Add(j.settings.SlotTimeout), version: -1}
	for id := range j.plan.Nodes {
		if !j.settings.Grows || !j.isHard(&j.plan.Nodes[id]) {
			continue
		}
		for _, split := range start.Splits[id] {
			if len(split.Hosts) > 0 {
				u.choices = append(u.choices, slices.Sorted(slices.Values(split.Hosts)))
			}
		}
	}
	slices.SortFunc(u.choices, slices.Compare)
	u.choices, j.unplaced = slices.CompactFunc(u.choices, slices.Equal), u
	j.startIfPlaced()
}

// startIfPlaced also starts a run whose time is up, which then says what it lacks.
func (j *job) startIfPlaced() {
	if !j.lacksHosts() {
		return
	}
	u := j.unplaced
	if u.version != j.pool.version {
		u.version = j.pool.version
		lives := func(host string) bool { return j.lives(host, nil) }
		u.stranded = slices.DeleteFunc(slices.Clone(u.choices), func(hosts []string) bool { return slices.ContainsFunc(hosts, lives) })
	}
	if len(u.stranded) == 0 || j.due(u.deadline) {
		j.phase, j.unplaced = running, nil
		j.startRun(u.start)
	}
}
