package power

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
)

// zone is a RAPL counter and the value at which it wraps, in microjoules. A limit of 0 is unknown.
type zone struct{ energy, limit uint64 }

func checkRAPL(c Config, _ []string) error {
	if c.Root != "" && !path.IsAbs(c.Root) {
		return fmt.Errorf("root is %q, and must be an absolute path", c.Root)
	}
	return nil
}

func newRAPL(c Config, nodes map[string]Node) source {
	root := cmp.Or(c.Root, "/sys/class/powercap")
	// The colon leaves out intel-rapl-mmio, which repeats a package.
	zones := path.Join(root, "intel-rapl:*")
	return &counters[map[string]zone]{
		nodes:    nodes,
		patterns: []string{zones + "/name", zones + "/energy_uj", zones + "/max_energy_range_uj"},
		parse:    func(files map[string]string) (map[string]zone, error) { return parseZones(root, files) },
		between:  raplWatts,
	}
}

// parseZones keeps packages and dram, by folder. Other zones are parts of those, or contain them.
func parseZones(root string, files map[string]string) (map[string]zone, error) {
	zones := map[string]zone{}
	for _, file := range slices.Sorted(maps.Keys(files)) {
		folder, base := path.Split(file)
		if name := strings.TrimSpace(files[file]); base != "name" || name != "dram" && !strings.HasPrefix(name, "package-") {
			continue
		}
		energy, err := strconv.ParseUint(strings.TrimSpace(files[folder+"energy_uj"]), 10, 64)
		if err != nil {
			return nil, fmt.Errorf("%senergy_uj is unreadable; by default only root may read it", folder)
		}
		limit, _ := strconv.ParseUint(strings.TrimSpace(files[folder+"max_energy_range_uj"]), 10, 64)
		zones[folder] = zone{energy, limit}
	}
	if len(zones) == 0 {
		return nil, fmt.Errorf("there are no RAPL counters in %s", root)
	}
	return zones, nil
}

func raplWatts(_ string, before, after map[string]zone, seconds float64) (float64, error) {
	if !maps.EqualFunc(before, after, func(a, b zone) bool { return a.limit == b.limit }) {
		return 0, errors.New("the RAPL zones have changed")
	}
	var microjoules uint64
	for folder, now := range after {
		switch earlier := before[folder].energy; {
		case now.energy >= earlier:
			microjoules += now.energy - earlier
		case now.limit >= earlier:
			microjoules += now.limit - earlier + now.energy
		default:
			return 0, fmt.Errorf("%senergy_uj wrapped, and its range is not known", folder)
		}
	}
	if microjoules == 0 {
		return 0, errors.New("the RAPL counters stand still")
	}
	return float64(microjoules) / 1e6 / seconds, nil
}
