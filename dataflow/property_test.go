package dataflow_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

// twin is a flow, and naive code that gives its records. In a loop those depend
// on the records that the round began with.
type twin struct {
	flow  dataflow.DataSet[int64]
	naive func(round []int64) []int64
}

type randomJob struct{ *rand.Rand }

func (j randomJob) pick(twins []twin) twin { return twins[j.IntN(len(twins))] }

func (j randomJob) options() []dataflow.Option {
	return [][]dataflow.Option{nil, nil, nil, {dataflow.NewChain()}, {dataflow.Parallelism(1 + j.IntN(3))}}[j.IntN(5)]
}

func mapped(numbers []int64, f func(int64) int64) (results []int64) {
	for _, n := range numbers {
		results = append(results, f(n))
	}
	return results
}

func sum(numbers []int64) (total int64) {
	for _, n := range numbers {
		total += n
	}
	return total
}

// step adds an operator on in, which may also read other.
func (j randomJob) step(in, other twin) twin {
	key := func(n int64) int64 { return n % 11 }
	switch j.IntN(7) {
	case 0:
		return twin{op.Union(in.flow, other.flow), func(r []int64) []int64 { return slices.Concat(in.naive(r), other.naive(r)) }}
	case 1:
		return twin{op.Rebalance(in.flow), in.naive}
	case 2:
		keep := func(n int64) bool { return n%3 > 0 }
		return twin{op.Filter(in.flow, keep, j.options()...), func(r []int64) []int64 {
			return slices.DeleteFunc(in.naive(r), func(n int64) bool { return !keep(n) })
		}}
	case 3:
		counts := op.Count(op.KeyBy(in.flow, key), j.options()...)
		return twin{op.Map(counts, func(c count) int64 { return 11*c.Value + c.Key }), func(r []int64) []int64 {
			var results [11]int64
			for _, n := range in.naive(r) {
				results[key(n)] = max(results[key(n)], key(n)) + 11
			}
			return slices.DeleteFunc(results[:], func(n int64) bool { return n == 0 })
		}}
	case 4:
		set := op.NewBroadcastSet(other.flow)
		return twin{op.MapWith(in.flow, func(s *dataflow.Subtask) (func(int64) (int64, error), error) {
			all, err := set.Records(s)
			total := sum(all)
			return func(n int64) (int64, error) { return (n + total) % 1000, nil }, err
		}, append(j.options(), op.Uses(set))...), func(r []int64) []int64 {
			total := sum(other.naive(r))
			return mapped(in.naive(r), func(n int64) int64 { return (n + total) % 1000 })
		}}
	case 5:
		return twin{op.Deduplicate(op.KeyBy(in.flow, itself), 0, j.options()...), func(r []int64) []int64 { return slices.Compact(sorted(in.naive(r))) }}
	}
	scramble := func(n int64) int64 { return (7*n + 3) % 1000 }
	return twin{op.Map(in.flow, scramble, j.options()...), func(r []int64) []int64 { return mapped(in.naive(r), scramble) }}
}

func (j randomJob) loop(outside []twin) twin {
	initial, rounds := j.pick(outside), 1+j.IntN(3)
	var last twin
	flow := op.Iterate(initial.flow, rounds, func(current dataflow.DataSet[int64]) dataflow.DataSet[int64] {
		body := []twin{{current, slices.Clone[[]int64]}}
		for range j.IntN(4) {
			body = append(body, j.step(j.pick(body), j.pick(slices.Concat(body, outside))))
		}
		last = body[len(body)-1]
		return last.flow
	})
	records := initial.naive(nil)
	for range rounds {
		records = last.naive(records)
	}
	return twin{flow, func([]int64) []int64 { return slices.Clone(records) }}
}

func (j randomJob) build(env *dataflow.Env) (results []twin) {
	var twins []twin
	for range 1 + j.IntN(3) {
		n := j.Int64N(150)
		twins = append(twins, twin{values.Generate(env, n, itself, j.options()...), func([]int64) []int64 { return upTo(n) }})
	}
	for range j.IntN(9) {
		if j.IntN(6) == 0 {
			twins = append(twins, j.loop(twins))
		} else {
			twins = append(twins, j.step(j.pick(twins), j.pick(twins)))
		}
	}
	return []twin{twins[len(twins)-1], j.pick(twins)}
}

func randomSettings(chance *rand.Rand, mode dataflow.Mode) []dataflow.RunOption {
	options := []dataflow.RunOption{
		dataflow.WithMode(mode), dataflow.WithParallelism(1 + chance.IntN(4)), dataflow.WithBatchSize([]int{1, 7, 1024}[chance.IntN(3)]),
	}
	for _, option := range []dataflow.RunOption{dataflow.WithoutChaining(), dataflow.WithWireEncoding(), dataflow.WithState(dataflow.Badger)} {
		if chance.IntN(2) == 0 {
			options = append(options, option)
		}
	}
	if mode == dataflow.Batch {
		options = append(options, dataflow.WithSlots(chance.IntN(3)))
	}
	return options
}

func seeds(short, full uint64) uint64 {
	if quick() {
		return short
	}
	return full
}

func TestRandomGraphsGiveTheNaiveAnswerUnderEverySetting(t *testing.T) {
	for seed := range seeds(60, 200) {
		bubble(t, func(r *rig) {
			chance := rand.New(rand.NewPCG(seed, 1))
			for _, mode := range []dataflow.Mode{dataflow.Batch, dataflow.Batch, dataflow.Streaming, dataflow.Streaming} {
				var results []twin
				var collected []*values.Collected[int64]
				r.run(func(env *dataflow.Env) error {
					results = randomJob{rand.New(rand.NewPCG(seed, 0))}.build(env)
					for _, result := range results {
						collected = append(collected, values.Collect(result.flow))
					}
					return nil
				}, randomSettings(chance, mode)...)
				for i, result := range results {
					wantSame(r, fmt.Sprint("seed ", seed, " in ", mode), sorted(collected[i].Records()), sorted(result.naive(nil)))
				}
			}
		})
	}
}

func TestRandomGraphsSurviveBeingKilled(t *testing.T) {
	for seed := range seeds(40, 150) {
		bubble(t, func(r *rig) {
			chance := rand.New(rand.NewPCG(seed, 1))
			var results []twin
			define := func(env *dataflow.Env) error {
				results = randomJob{rand.New(rand.NewPCG(seed, 0))}.build(env)
				for i, result := range results {
					writeAll(result.flow, fmt.Sprint("/out", i))
				}
				return nil
			}
			for finished := false; !finished; {
				r.disk.CrashAt(20 + chance.IntN(200))
				options := append(randomSettings(chance, dataflow.Streaming), every(20*time.Millisecond), paced)
				if finished = r.failure(define, options...) == nil; !finished && !r.disk.Crashed() {
					r.Fatalf("seed %d: %v", seed, r.failure(define, options...))
				}
				r.disk = r.disk.CrashRandomly(seed)
			}
			for i, result := range results {
				wantSame(r, fmt.Sprint("seed ", seed), r.output(fmt.Sprint("/out", i)), asLines(result.naive(nil)))
			}
		})
	}
}
