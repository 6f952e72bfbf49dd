package fleet

import (
	"maps"
	"slices"
	"time"
)

// isPinned is true of an ask that insists on its host for as long as it is open.
func (f *Fleet) isPinned(request int64) bool {
	_, relaxes := f.strictUntil[request]
	return f.asks[request].Strict && !relaxes
}

// pin keeps an ask open on each host that hard placement needs, and returns how many there are.
func (f *Fleet) pin(now time.Time, stranded [][]string, racks map[string]string) (pinned int) {
	hosts := f.cover(stranded, racks)
	for _, request := range slices.Sorted(maps.Keys(f.asks)) {
		if !f.isPinned(request) {
			continue
		} else if at := slices.Index(hosts, f.asks[request].Hosts[0]); at >= 0 {
			hosts, pinned = slices.Delete(hosts, at, at+1), pinned+1
		} else {
			f.cancel(request)
		}
	}
	if now.Before(f.pausedUntil) {
		return pinned
	}
	for _, host := range hosts {
		f.ask(now, host, racks)
		delete(f.strictUntil, f.lastAsk)
	}
	return pinned + len(hosts)
}

// cover picks few nodes, within the session's limit, so that each list has one of them or a container that is to join.
func (f *Fleet) cover(stranded [][]string, racks map[string]string) (hosts []string) {
	f.nodeless, stranded = nil, slices.Clone(stranded)
	strike := func(host string) {
		stranded = slices.DeleteFunc(stranded, func(choices []string) bool { return slices.Contains(choices, host) })
	}
	for _, c := range f.containers {
		strike(c.Host)
	}
	for len(stranded) > 0 && len(f.containers)+len(hosts) < f.Most {
		serves, best := map[string]int{}, ""
		for _, host := range slices.Concat(stranded...) {
			if racks[host] == "" {
				continue
			} else if serves[host]++; serves[host] > serves[best] {
				best = host
			}
		}
		if best == "" {
			f.nodeless = stranded[0]
			break
		}
		strike(best)
		hosts = append(hosts, best)
	}
	return hosts
}
