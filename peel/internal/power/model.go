package power

import (
	"cmp"
	"errors"
	"fmt"
	"math"
)

// rating is what a host is said to draw with no core busy, and with all.
type rating struct {
	IdleWatts float64 `yaml:"idle-watts"`
	PeakWatts float64 `yaml:"peak-watts"`
}

func (c Config) ratingOf(host string) rating {
	return rating{cmp.Or(c.Hosts[host].IdleWatts, c.IdleWatts), cmp.Or(c.Hosts[host].PeakWatts, c.PeakWatts)}
}

func checkModel(c Config, hosts []string) error {
	for _, host := range hosts {
		if r := c.ratingOf(host); !(r.IdleWatts > 0 && r.PeakWatts >= r.IdleWatts) || math.IsInf(r.PeakWatts, 0) {
			return fmt.Errorf("host %s needs idle-watts above 0 and peak-watts no lower, and has %v and %v", host, r.IdleWatts, r.PeakWatts)
		}
	}
	return nil
}

// ticks is the time that all of a node's cores have spent.
type ticks struct{ busy, idle int64 }

func newModel(c Config, nodes map[string]Node) source {
	return &counters[ticks]{
		nodes: nodes, patterns: []string{"/proc/stat"}, parse: parseTicks,
		between: func(host string, before, after ticks, _ float64) (float64, error) {
			// The kernel's count of time waiting for disks can go down.
			busy, idle := after.busy-before.busy, max(0, after.idle-before.idle)
			if busy < 0 || busy+idle == 0 {
				return 0, errors.New("the counters of /proc/stat have not advanced")
			}
			r := c.ratingOf(host)
			return r.IdleWatts + (r.PeakWatts-r.IdleWatts)*float64(busy)/float64(busy+idle), nil
		},
	}
}

// parseTicks leaves out the columns for guests, which user and nice already include.
func parseTicks(files map[string]string) (ticks, error) {
	var user, nice, system, idle, wait, irq, softIRQ, stolen int64
	if _, err := fmt.Sscanf(files["/proc/stat"], "cpu %d %d %d %d %d %d %d %d", &user, &nice, &system, &idle, &wait, &irq, &softIRQ, &stolen); err != nil {
		return ticks{}, fmt.Errorf("/proc/stat is unreadable: %w", err)
	}
	return ticks{busy: user + nice + system + irq + softIRQ, idle: idle + wait + stolen}, nil
}
