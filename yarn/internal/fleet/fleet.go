// Package fleet decides which containers a session asks YARN for, and which it gives
// back. It is a state machine, with no clock or socket, for one goroutine at a time.
package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/sluice-engine/sluice/internal/hadoop/yarnrpc"
	"github.com/sluice-engine/sluice/internal/hosting"
)

const (
	// startPatience is how long a new container has to fetch its files and join.
	startPatience = 5 * time.Minute
	// rejoinPatience is how long one that has joined may be away. YARN takes ten minutes to give up a node.
	rejoinPatience = 20 * time.Second
	// hostPatience is how long an ask insists on its host, which is a few of YARN's heartbeats.
	// Unless it insists, the capacity scheduler grants a single container anywhere at once.
	hostPatience = 3 * time.Second
	// The pause after containers that never joined doubles from the one to the other.
	firstPause, longestPause = 250 * time.Millisecond, time.Minute
)

// Shape is how a session grows and shrinks.
type Shape struct {
	// Least TaskManagers are kept even when idle.
	Least, Most, Slots int
	Resource           yarnrpc.Resource
	IdleFor            time.Duration
}

// Fleet is a session's containers, each known by its id as text, which is also its TaskManager's name.
type Fleet struct {
	Shape
	containers map[string]*container
	// asks are open. Each is for one container, under a number of its own, so that no count races with a grant.
	asks    map[int64]yarnrpc.Ask
	lastAsk int64
	// strictUntil has those that insist on a host for a while.
	strictUntil map[int64]time.Time
	released    map[yarnrpc.ContainerID]bool
	unsent      yarnrpc.Heartbeat

	lacking int
	// nodeless is the hosts of some input that must be read there, if YARN has none of them.
	nodeless []string
	headroom yarnrpc.Resource
	// failures counts the containers in a row that have ended without joining.
	failures    int
	lastFailure string
	pausedUntil time.Time
}

type container struct {
	yarnrpc.Container
	hasJoined bool
	// joinBy is zero while it is joined, and idleSince while it is not idle.
	joinBy, idleSince time.Time
}

// Ending is a container that the session no longer has. Cause is "" if it was idle.
type Ending struct{ Name, Cause string }

// New returns a Fleet with no container. Its asks are numbered after firstAsk.
func New(shape Shape, firstAsk int64) *Fleet {
	return &Fleet{Shape: shape, containers: map[string]*container{}, asks: map[int64]yarnrpc.Ask{}, lastAsk: firstAsk, strictUntil: map[int64]time.Time{}, released: map[yarnrpc.ContainerID]bool{}}
}

// Has reports whether a container is the session's.
func (f *Fleet) Has(name string) bool { return f.containers[name] != nil }

// Expects reports whether YARN has asks to answer.
func (f *Fleet) Expects() bool { return len(f.asks) > 0 }

// Plan adjusts the asks to the demand. Racks has that of each node. It returns the containers that
// it has given up, and those that may be released if their TaskManagers can be dismissed.
func (f *Fleet) Plan(now time.Time, demand hosting.Demand, racks map[string]string) (lost []Ending, idle []string) {
	joined := 0
	for _, name := range slices.Sorted(maps.Keys(f.containers)) {
		c := f.containers[name]
		isIdle, isJoined := demand.Joined[name]
		if !isIdle {
			c.idleSince = time.Time{}
		} else if c.idleSince.IsZero() {
			c.idleSince = now
		}
		switch {
		case isJoined:
			if !c.hasJoined {
				f.failures, f.lastFailure, f.pausedUntil = 0, "", time.Time{}
			}
			joined, c.hasJoined, c.joinBy = joined+1, true, time.Time{}
		case c.joinBy.IsZero():
			c.joinBy = now.Add(rejoinPatience)
		case now.After(c.joinBy):
			lost = append(lost, f.GiveUp(now, name, "its TaskManager has not been heard from")...)
		}
		if isIdle && now.Sub(c.idleSince) >= f.IdleFor {
			idle = append(idle, name)
		}
	}
	f.lacking = demand.Lacking + len(demand.Stranded)
	wanted := f.Least
	if demand.Lacking > 0 {
		wanted = min(max(wanted, joined+(demand.Lacking+f.Slots-1)/f.Slots), f.Most)
	}
	pinned := f.pin(now, demand.Stranded, racks)
	wanted = max(wanted, len(f.containers)+pinned)
	for len(f.containers)+len(f.asks) < wanted && !now.Before(f.pausedUntil) {
		f.ask(now, f.nearest(demand.Unread, racks), racks)
	}
	for len(f.containers)+len(f.asks) > wanted {
		f.cancel(slices.Max(slices.DeleteFunc(slices.Collect(maps.Keys(f.asks)), f.isPinned)))
	}
	f.relax(now)
	return lost, idle[:min(len(idle), max(0, joined-f.Least))]
}

// nearest is the node with most unread input for each container that it would then have, or "".
func (f *Fleet) nearest(unread map[string]int64, racks map[string]string) (best string) {
	there, most := map[string]int64{}, 0.0
	for _, c := range f.containers {
		there[c.Host]++
	}
	for _, ask := range f.asks {
		for _, host := range ask.Hosts {
			there[host]++
		}
	}
	for _, host := range slices.Sorted(maps.Keys(unread)) {
		if share := float64(unread[host]) / float64(there[host]+1); racks[host] != "" && share > most {
			best, most = host, share
		}
	}
	return best
}

func (f *Fleet) ask(now time.Time, host string, racks map[string]string) {
	f.lastAsk++
	ask := yarnrpc.Ask{Request: f.lastAsk, Resource: f.Resource, Count: 1}
	if host != "" {
		ask.Hosts, ask.Racks, ask.Strict, f.strictUntil[ask.Request] = []string{host}, []string{racks[host]}, true, now.Add(hostPatience)
	}
	f.asks[ask.Request], f.unsent.Asks = ask, append(f.unsent.Asks, ask)
}

// relax may cross a grant, and so bring a container too many, which Take gives back.
func (f *Fleet) relax(now time.Time) {
	for _, request := range slices.Sorted(maps.Keys(f.strictUntil)) {
		ask, open := f.asks[request]
		if open && now.Before(f.strictUntil[request]) {
			continue
		}
		if delete(f.strictUntil, request); open {
			ask.Strict = false
			f.asks[request], f.unsent.Asks = ask, append(f.unsent.Asks, ask)
		}
	}
}

func (f *Fleet) cancel(request int64) {
	ask := f.asks[request]
	delete(f.asks, request)
	ask.Count = 0
	f.unsent.Asks = append(slices.DeleteFunc(f.unsent.Asks, func(other yarnrpc.Ask) bool { return other.Request == request }), ask)
}

// Heartbeat is what YARN has not been told yet.
func (f *Fleet) Heartbeat() (news yarnrpc.Heartbeat) {
	news, f.unsent = f.unsent, yarnrpc.Heartbeat{}
	return news
}

// Registered starts again with a ResourceManager that knows of no ask or release.
func (f *Fleet) Registered(now time.Time, inherited []yarnrpc.Container) {
	f.inherit(now, inherited)
	f.unsent = yarnrpc.Heartbeat{
		Asks:    slices.SortedFunc(maps.Values(f.asks), func(a, b yarnrpc.Ask) int { return cmp.Compare(a.Request, b.Request) }),
		Release: slices.Collect(maps.Keys(f.released)),
	}
}

func (f *Fleet) inherit(now time.Time, running []yarnrpc.Container) {
	for _, c := range running {
		if name := c.ID.String(); !f.Has(name) && !f.released[c.ID] {
			f.containers[name] = &container{Container: c, hasJoined: true, joinBy: now.Add(rejoinPatience)}
		}
	}
}

// Take learns YARN's answer, and returns the containers to start and those that have ended.
func (f *Fleet) Take(now time.Time, answer yarnrpc.Allocation) (start []yarnrpc.Container, ended []Ending) {
	f.headroom = answer.Headroom
	f.inherit(now, answer.Inherited)
	for _, c := range answer.Granted {
		if _, open := f.asks[c.Request]; open {
			delete(f.asks, c.Request)
		} else if len(f.asks) > 0 && !f.Has(c.ID.String()) { // it crossed a cancellation, and serves as well
			f.cancel(slices.Max(slices.Collect(maps.Keys(f.asks))))
		} else {
			if !f.Has(c.ID.String()) {
				f.release(c.ID)
			}
			continue
		}
		f.containers[c.ID.String()], start = &container{Container: c, joinBy: now.Add(startPatience)}, append(start, c)
	}
	for _, done := range answer.Completed {
		if c := f.containers[done.ID.String()]; c != nil {
			ended = append(ended, f.end(now, c, explain(c.Container, done)))
		}
		delete(f.released, done.ID)
	}
	return slices.DeleteFunc(start, func(c yarnrpc.Container) bool { return !f.Has(c.ID.String()) }), ended
}

func (f *Fleet) end(now time.Time, c *container, cause string) Ending {
	delete(f.containers, c.ID.String())
	if !c.hasJoined {
		f.pausedUntil = now.Add(min(firstPause<<min(f.failures, 16), longestPause))
		f.failures, f.lastFailure = f.failures+1, cause
	}
	return Ending{c.ID.String(), cause}
}

func (f *Fleet) release(id yarnrpc.ContainerID) {
	f.released[id], f.unsent.Release = true, append(f.unsent.Release, id)
}

// Release gives back a container whose TaskManager has been dismissed.
func (f *Fleet) Release(name string) {
	if c := f.containers[name]; c != nil {
		delete(f.containers, name)
		f.release(c.ID)
	}
}

// GiveUp releases a container that is of no use, unless it has ended, so that another takes its place.
func (f *Fleet) GiveUp(now time.Time, name, why string) []Ending {
	c := f.containers[name]
	if c == nil {
		return nil
	}
	f.release(c.ID)
	return []Ending{f.end(now, c, fmt.Sprintf("the container %s on %s was given up: %s", name, c.Host, why))}
}
