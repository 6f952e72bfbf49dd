package scheduler

import (
	"slices"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
)

const (
	// A host is worth waiting for if it has one in heavyShare of a region's
	// shuffled input, as in Spark, and that is at least heavyBytes.
	heavyShare = 5
	heavyBytes = 1 << 20
)

type hostBytes struct {
	host  string
	bytes int64
}

// wishesOf says where a batch region's data is, nearest first: in a worker that
// has its slice of a result or a loop's cache, on the hosts of its splits, or on
// those with most of its shuffled input.
func (j *job) wishesOf(r *region) []spot {
	if w := j.cacheOf(r); w != nil {
		return append([]spot{w.node.spots[control.ProcessLocal]}, j.pool.around([]string{w.node.Host}, nil)...)
	}
	for _, s := range j.run.sources {
		if split := s.typical(r); split != nil {
			return j.pool.around(split.Hosts, split.Racks)
		}
	}
	return j.pool.around(j.heavyHosts(r), nil)
}

func (j *job) cacheOf(r *region) (cache *worker) {
	if j.traits[r.Stage].resident && j.run.homes[r.Slice] != nil {
		return j.run.homes[r.Slice]
	}
	most := int64(-1)
	for _, in := range r.stage.inputs {
		if j.plan.Edges[in.edge].Partitioning == graph.Forward && r.Slice < in.producers {
			if producer := in.from.regions[r.Slice]; producer.latest.stored(in.result.Edge) > most {
				cache, most = producer.holder(), producer.latest.stored(in.result.Edge)
			}
		}
	}
	if r.before != nil && most < heavyBytes {
		return r.before
	}
	return cache
}

func (j *job) heavyHosts(r *region) (hosts []string) {
	var largest []hostBytes
	for _, in := range r.stage.inputs {
		if !in.forward && j.plan.Edges[in.edge].Partitioning != graph.Broadcast {
			if heavy := in.from.heaviest(in.result.Edge); len(heavy) > 0 && (largest == nil || heavy[0].bytes > largest[0].bytes) {
				largest = heavy
			}
		}
	}
	for _, h := range largest {
		if h.bytes >= heavyBytes*int64(len(r.stage.regions)) {
			hosts = append(hosts, h.host)
		}
	}
	return hosts
}

// heaviest lists the hosts that hold much of what a finished stage wrote to an edge, most first.
func (s *stageRound) heaviest(edge int) []hostBytes {
	heavy, known := s.heavy[edge]
	if known {
		return heavy
	}
	byHost, total := map[string]int64{}, int64(0)
	for _, r := range s.regions {
		byHost[r.holder().node.Host] += r.latest.stored(edge)
		total += r.latest.stored(edge)
	}
	for _, r := range s.regions {
		if host := r.holder().node.Host; byHost[host] > 0 && byHost[host]*heavyShare >= total {
			heavy, byHost[host] = append(heavy, hostBytes{host, byHost[host]}), 0
		}
	}
	slices.SortStableFunc(heavy, func(a, b hostBytes) int { return int(b.bytes - a.bytes) })
	made(&s.heavy)[edge] = heavy
	return heavy
}

// reachable is the wishes that a live TaskManager could meet, and then everywhere.
func (j *job) reachable(wishes []spot, stage int) []spot {
	if len(wishes) == 0 {
		return []spot{{level: control.NoPreference}}
	}
	spots := make([]spot, 0, len(wishes)+1)
	for _, where := range wishes {
		if slices.ContainsFunc(j.pool.at[where], meeting(j.traits[stage].labels, j.usable)) {
			spots = append(spots, where)
		}
	}
	return append(spots, spot{level: control.Anywhere})
}

// boundTo is the one spot where a batch region can run, if there is only one.
func (j *job) boundTo(r *region) (only spot, bound bool) {
	if home := j.run.homes[r.Slice]; home != nil && j.traits[r.Stage].resident {
		return home.node.spots[control.ProcessLocal], true
	}
	host := j.run.bindings[seat{r.Stage, r.Slice}]
	return spot{control.NodeLocal, host}, host != ""
}
