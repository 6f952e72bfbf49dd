package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
)

const (
	hosts = 4
	// hostVariable tells a worker the number of the host that it stands for.
	hostVariable = "BENCH_HOST"
	// A split takes so many times as long to read away from its host.
	inRackCost, offRackCost = 1.5, 2.0
)

var (
	splitCount = flag.Int("splits", 0, "a job's number of splits")
	splitTime  = flag.Duration("each", 0, "the time that a job's split takes on its own host")
	skewed     = flag.Bool("skewed", false, "put three quarters of a job's splits on one host, and spread the rest")
)

func hostName(host int) string { return fmt.Sprint("host", host) }

func rackOf(host int) string { return fmt.Sprint("rack", host/2) }

// splitsJob prints how many splits were read on their own host.
func splitsJob() error {
	var got *values.Collected[reading]
	dataflow.Main(func(env *dataflow.Env) error {
		got = values.Collect(dataflow.Read(env, layout{*splitCount, *splitTime, *skewed}))
		return nil
	})
	var read []int64
	local := 0
	for _, r := range got.Records() {
		if read = append(read, r.Split); r.Local {
			local++
		}
	}
	fmt.Println(local)
	return checkEachOnce(read, *splitCount)
}

// reading is a split's one record.
type reading struct {
	Split int64
	Local bool
}

// layout is a source whose splits each lie on one host, and take a modelled time to read.
type layout struct {
	splits int
	each   time.Duration
	skewed bool
}

func (l layout) String() string {
	if l.skewed {
		return fmt.Sprintf("%d of %v, skewed", l.splits, l.each)
	}
	return fmt.Sprintf("%d of %v, even", l.splits, l.each)
}

func (l layout) hostOf(split int) int {
	if l.skewed && split >= l.splits/4 {
		return 0
	}
	return split % hosts
}

func (l layout) Splits(*dataflow.Coordinator) (splits []dataflow.Split[int], _ error) {
	for i := range l.splits {
		splits = append(splits, dataflow.Split[int]{ID: fmt.Sprint(i), Start: i, Size: 1, Hosts: []string{hostName(l.hostOf(i))}})
	}
	return splits, nil
}

func (l layout) Open(_ *dataflow.Subtask, split int) (dataflow.Reader[reading, int], error) {
	here, err := strconv.Atoi(os.Getenv(hostVariable))
	there, cost := l.hostOf(split), offRackCost
	switch {
	case err != nil:
		return nil, dataflow.Permanent(fmt.Errorf("%s names no host: %w", hostVariable, err))
	case here == there:
		cost = 1
	case rackOf(here) == rackOf(there):
		cost = inRackCost
	}
	return slowReader{reading{int64(split), here == there}, time.Duration(cost * float64(l.each))}, nil
}

type slowReader struct {
	record reading
	takes  time.Duration
}

func (r slowReader) Read(dst []reading) (int, error) {
	time.Sleep(r.takes)
	dst[0] = r.record
	return 1, io.EOF
}

func (r slowReader) Position() int { return int(r.record.Split) }

func (slowReader) Close() error { return nil }
