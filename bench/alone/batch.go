package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/sluice-engine/sluice/internal/pagecache"
	"github.com/sluice-engine/sluice/jobs/terasort"
)

const (
	memoryLimit = 256 << 20
	recordSize  = 100
)

var limited = []string{"SLUICE_MEMORY=" + strconv.Itoa(memoryLimit)}

func largeSort() {
	atTwoSizes("sort", func(folder string, records int64) func() outcome {
		input, output := filepath.Join(folder, "input"), filepath.Join(folder, "output")
		file, err := os.Create(input)
		must(err)
		must(cmp.Or(terasort.Generate(file, records, 1), file.Sync(), file.Close()))
		return func() outcome {
			sorted := run(limited, "-job", "sort", "--", "--input", input, "--output", output)
			run(nil, "-job", "sort", "--", "--input", input, "--output", output, "--validate")
			must(os.RemoveAll(output))
			return sorted
		}
	})
}

func largeJoin() {
	atTwoSizes("join", func(folder string, records int64) func() outcome {
		each := strconv.FormatInt(records/2, 10)
		run(nil, "-job", "fill", "-events", each, folder)
		return func() outcome { return run(limited, "-job", "join", "-events", each, folder) }
	})
}

// atTwoSizes has prepare write an input of so many records, and runs the job that it returns three times.
func atTwoSizes(name string, prepare func(folder string, records int64) func() outcome) {
	var medians []float64
	for _, size := range []float64{*gigabytes / 10, *gigabytes} {
		folder, err := os.MkdirTemp("", name)
		must(err)
		var times []float64
		var resident int64
		once := prepare(folder, int64(size*1e9/recordSize))
		for range 3 {
			must(pagecache.Fill(folder))
			o := once()
			times, resident = append(times, o.elapsed.Seconds()), max(resident, o.resident)
		}
		must(os.RemoveAll(folder))
		slices.Sort(times)
		medians = append(medians, times[1])
		fmt.Printf("%s of %g GB, --memory 256MiB: %.2f s (%.2f-%.2f), %d MiB resident at most, %.2f times the limit (target: 1.3)\n",
			name, size, times[1], times[0], times[2], resident>>20, float64(resident)/memoryLimit)
	}
	fmt.Printf("%s of ten times the input takes %.1f times as long (target: 12)\n", name, medians[1]/medians[0])
}

func roundCost() {
	const rounds = 20_000
	elapsed := run(nil, "-job", "rounds", "-events", strconv.Itoa(rounds)).elapsed
	fmt.Printf("a round of an empty iteration: %v, the mean of %d with start-up (target: under 1ms)\n", (elapsed / rounds).Round(time.Microsecond), rounds)
}
