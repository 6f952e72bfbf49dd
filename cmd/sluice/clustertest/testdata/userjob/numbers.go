package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/dataflow"
)

var (
	splits = flag.Int64("splits", 6, "how many pieces the numbers are in")
	hosts  = flag.String("hosts", "", "where the pieces lie, in turn")
	failOn = flag.String("fail-on", "", "a node where no piece can be opened")
)

// numbers is a source of 0 to --rows, which can wait halfway through each split.
type numbers struct{}

func (numbers) Splits(*dataflow.Coordinator) (all []dataflow.Split[int64], err error) {
	sign("coordinator")
	names := strings.FieldsFunc(*hosts, func(r rune) bool { return r == ',' })
	for first := range *splits {
		split := dataflow.Split[int64]{ID: fmt.Sprint("piece ", first), Start: first}
		if len(names) > 0 {
			split.Hosts = []string{names[int(first)%len(names)]}
		}
		all = append(all, split)
	}
	return all, nil
}

func (numbers) Open(s *dataflow.Subtask, at int64) (dataflow.Reader[int64, int64], error) {
	if node != "" && node == *failOn {
		return nil, errors.New("the disk of " + node + " is broken")
	}
	s.Logger().Info("opened", "piece", at%*splits, "node", node)
	return &reader{at}, nil
}

type reader struct{ next int64 }

func (r *reader) Read(into []int64) (n int, err error) {
	end := *rows / 2
	if held("trickle") {
		// It slows down as it goes, so that one piece lasts three minutes.
		time.Sleep(30*time.Millisecond + time.Duration(r.next)*50*time.Microsecond)
		into, end = into[:1], *rows-*splits
	}
	if r.next >= end && !held("read") && !held("trickle") {
		end = *rows
	}
	for ; n < len(into) && r.next < end; n++ {
		into[n], r.next = r.next, r.next+*splits
	}
	if r.next >= *rows {
		err = io.EOF
	}
	return n, err
}

func (r *reader) Position() int64 { return r.next }
func (r *reader) Close() error    { return nil }
