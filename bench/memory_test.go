package main

import (
	"regexp"
	"strconv"
	"testing"
)

func TestEverySystemHasEqualMemory(t *testing.T) {
	w := inEqualMemory(workload{}, "sort", tuning{flinkManagedMiB: 700})
	sizes := regexp.MustCompile(`(?:--memory |-Xmx|managed\.size |network\.max )(\d+)[mM]`)
	for _, s := range systems {
		arguments, total := w.jvm[s.String()]+" "+w.jobs[s.String()], 0
		for _, size := range sizes.FindAllStringSubmatch(arguments, -1) {
			mebibytes, _ := strconv.Atoi(size[1]) // digits
			total += mebibytes
		}
		if total != 1024 {
			t.Errorf("%s has %d MiB in %q", s, total, arguments)
		}
	}
}
