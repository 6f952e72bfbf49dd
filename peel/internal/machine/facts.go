package machine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-engine/sluice/peel/internal/results"
)

// Facts is what a machine is made of.
type Facts struct {
	results.Node
	// CPUs is the numbers of the cores that Peel may use there.
	CPUs []int
}

// Facts reads them, the first time.
func (m *Machine) Facts(ctx context.Context) (*Facts, error) {
	if m.facts != nil {
		return m.facts, nil
	}
	const governor = "/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor"
	files, err := m.Read(ctx, "/proc/cpuinfo", "/proc/meminfo", "/proc/self/status", governor)
	if err != nil {
		return nil, err
	}
	uname, err := m.Output(ctx, "uname", "-srm")
	if err != nil {
		return nil, err
	}
	names := strings.Fields(uname)
	if len(names) != 3 || names[0] != "Linux" {
		return nil, fmt.Errorf("experiments need Linux, and %s has %s", m.Name(), strings.TrimSpace(uname))
	}
	f := &Facts{CPUs: expand(valueOf(files["/proc/self/status"], "Cpus_allowed_list"))}
	f.Node = results.Node{
		Name: m.Name(), Platform: "linux/" + cmp.Or(map[string]string{"x86_64": "amd64", "aarch64": "arm64"}[names[2]], names[2]), Linux: names[1],
		CPU: valueOf(files["/proc/cpuinfo"], "model name"), Cores: len(f.CPUs), Memory: kilobytes(files["/proc/meminfo"], "MemTotal"),
		Governor: strings.TrimSpace(files[governor]), Kernels: "portable",
	}
	if flags := strings.Fields(valueOf(files["/proc/cpuinfo"], "flags")); slices.Contains(flags, "avx512f") {
		f.Kernels = "avx512"
	} else if slices.Contains(flags, "avx2") {
		f.Kernels = "avx2"
	}
	if f.Cores == 0 {
		return nil, fmt.Errorf("%s has no /proc that lists its cores", m.Name())
	}
	m.facts = f
	return f, nil
}

// valueOf is what follows the first "key:" at the start of a line.
func valueOf(content, key string) string {
	for line := range strings.Lines(content) {
		if name, value, _ := strings.Cut(line, ":"); strings.TrimSpace(name) == key {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func kilobytes(content, key string) int64 {
	n, _ := strconv.ParseInt(strings.TrimSuffix(valueOf(content, key), " kB"), 10, 64) // or it is unknown
	return n << 10
}

// expand lists the numbers of ranges such as "0-3,8".
func expand(ranges string) (numbers []int) {
	for span := range strings.SplitSeq(ranges, ",") {
		from, to, _ := strings.Cut(span, "-")
		first, err := strconv.Atoi(from)
		last, _ := strconv.Atoi(cmp.Or(to, from))
		for n := first; err == nil && n <= last; n++ {
			numbers = append(numbers, n)
		}
	}
	return numbers
}
