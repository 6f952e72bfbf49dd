package scheduler

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

const (
	// strikesOut is how many of a job's failures on a TaskManager, each within
	// asideFor of the last, make the job keep off it for that long.
	strikesOut = 2
	asideFor   = 10 * time.Minute
)

// access is which TaskManagers a job uses. Each job judges for itself, since the
// fault may be its own.
type access struct {
	// strikes is by TaskManager's name, which outlasts its restart.
	strikes map[string]strikes
	aside   map[string]bool
	// capacity is the slots of those that it uses.
	capacity int
	lacks    []lack
	// surveyed is the pool's version that this holds for, until resurveyAt.
	surveyed   int
	resurveyAt time.Time
}

type strikes struct {
	count int
	last  time.Time
}

// fits reports whether the job has a binary for a TaskManager.
func (j *job) fits(n *node) bool {
	return j.settings.Platforms == nil || slices.Contains(j.settings.Platforms, n.Platform)
}

func (j *job) usable(n *node) bool { return j.fits(n) && !j.aside[n.Name] }

func (j *job) strike(n *node, cause error) {
	if !j.settings.Recovers {
		return
	}
	s := strikes{j.strikes[n.Name].count + 1, j.now}
	if j.strikes[n.Name] = s; s.count == strikesOut {
		j.emit(Warn{j.id, fmt.Sprintf("the job keeps off %s for %v, if it can, having failed there %d times", n.Name, asideFor, strikesOut), cause})
	}
	j.resurveyAt = j.now
}

// survey works out which TaskManagers the job uses, and reports whether it had
// to. It sets none aside that it cannot run without.
func (j *job) survey() bool {
	if j.surveyed == j.pool.version && !j.due(j.resurveyAt) {
		return false
	}
	j.surveyed, j.resurveyAt, j.aside = j.pool.version, time.Time{}, map[string]bool{}
	maps.DeleteFunc(j.strikes, func(_ string, s strikes) bool { return j.due(s.last.Add(asideFor)) })
	for name, s := range j.strikes {
		j.aside[name], j.resurveyAt = s.count >= strikesOut, sooner(j.resurveyAt, s.last.Add(asideFor))
	}
	if j.capacity, j.lacks = j.countSlots(j.usable), j.findLacks(); j.capacity < j.plan.Slots || j.lacks != nil {
		clear(j.aside)
		j.capacity, j.lacks = j.countSlots(j.usable), j.findLacks()
	}
	return true
}

func (j *job) countSlots(usable func(*node) bool) (slots int) {
	for _, n := range j.pool.nodes {
		if usable(n) {
			slots += n.Slots
		}
	}
	return slots
}
