package main

import (
	endian "encoding/binary"
	"flag"
	"fmt"
	"iter"
	"path/filepath"

	"github.com/sluice-engine/sluice/connectors/binary"
	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobs/terasort"
	op "github.com/sluice-engine/sluice/operators"
)

func sortJob(env *dataflow.Env) error {
	flags := flag.NewFlagSet("sort", flag.ExitOnError)
	build := terasort.Define(flags)
	must(flags.Parse(flag.Args()))
	return build(env)
}

type wide struct {
	Key  [8]byte
	Rest [recordSize - 8]byte
}

// wideAt has a scattered key, and after it digits that compress about as text does.
func wideAt(i int64) (w wide) {
	key := uint64(i) * 0x9e3779b97f4a7c15
	endian.LittleEndian.PutUint64(w.Key[:], key)
	for j := range w.Rest {
		w.Rest[j] = '0' + byte(key>>(j/3*2)&7)
	}
	return w
}

// fillJob writes two inputs with the same keys, in unrelated orders.
func fillJob(env *dataflow.Env) error {
	const prime = 1_000_000_007
	for side, stride := range []int64{1, prime} {
		records := values.Generate(env, *events, func(i int64) wide { return wideAt(i * stride % *events) })
		files.Write(records, sideFolder(side), binary.Of[wide]())
	}
	return nil
}

func sideFolder(side int) string { return filepath.Join(flag.Arg(0), fmt.Sprint(side)) }

// joinJob fails unless each record has met the one that equals it, and no other.
func joinJob(env *dataflow.Env) error {
	side := func(number int) op.Keyed[dataflow.Bounded, uint64, wide] {
		return op.KeyBy(files.Read(env, sideFolder(number), binary.Of[wide]()), func(w wide) uint64 { return endian.LittleEndian.Uint64(w.Key[:]) })
	}
	counts := op.Count(op.KeyBy(op.Join(side(0), side(1), func(a, b wide) bool { return a == b }), func(equal bool) bool { return equal }))
	values.Collect(op.MapPartition(counts, func(_ *dataflow.Subtask, all iter.Seq[op.Pair[bool, int64]], _ func(bool)) error {
		found := map[bool]int64{}
		for count := range all {
			found[count.Key] = count.Value
		}
		if found[true] != *events || found[false] != 0 {
			return fmt.Errorf("of %d records, %d met their equal and %d another", *events, found[true], found[false])
		}
		return nil
	}, dataflow.Parallelism(1)))
	return nil
}

func roundsJob(env *dataflow.Env) error {
	values.Collect(op.Iterate(values.Slice(env, []int64{1}), int(*events), func(same dataflow.DataSet[int64]) dataflow.DataSet[int64] { return same }))
	return nil
}
