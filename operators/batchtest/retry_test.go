package batchtest

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/lines"
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

func TestAFailedTaskIsRetriedAloneAndCountsOnce(t *testing.T) {
	const records = 20_000
	c := plain(t, 3, tiny)
	input, folder := c.draw(records, 5000, 1), t.TempDir()
	lengths := dataflow.NewAccumulator("lengths", func(total *[]int, part []int) { *total = append(*total, part...) })
	var made atomic.Int64
	c.expect(input, func(env *dataflow.Env) pairs {
		source := values.Generate(env, records, func(i int64) pair {
			made.Add(1)
			return input[i]
		})
		out := op.MapWith(op.PartitionByKey(byKey(source)), func(s *dataflow.Subtask) (func(pair) (pair, error), error) {
			seen, fails := s.Counter("seen"), s.Index() == 1 && s.Attempt() < 2
			part, err := lengths.Part(s)
			return func(p pair) (pair, error) {
				seen.Add(1)
				if *part = append(*part, len(p.Value)); fails && len(*part) == 4000 {
					return p, errFlaky
				}
				return p, nil
			}, err
		})
		files.Write(op.Map(out, valueOf), folder, lines.Text())
		return out
	})
	total, err := lengths.Total(c.result)
	if err != nil || len(total) != records || c.result.Counters["seen"] != records || made.Load() != records || c.result.Retries != 2 {
		t.Errorf("%d made, %d accumulated (%v), counters %v, %d retries", made.Load(), len(total), err, c.result.Counters, c.result.Retries)
	}
	entries, _ := os.ReadDir(folder)
	written := 0
	for _, entry := range entries {
		text, _ := os.ReadFile(filepath.Join(folder, entry.Name()))
		written += strings.Count(string(text), "\n")
	}
	if written != records || len(entries) != 4 {
		t.Errorf("%d lines were written, in %v", written, entries)
	}
}

func TestRetriesAreBoundedAndTheFirstCauseIsGiven(t *testing.T) {
	c := plain(t, 1, 1<<30)
	var tries atomic.Int64
	failing := func(cause func(try int64) error) func(*dataflow.Env) pairs {
		tries.Store(0)
		return func(env *dataflow.Env) pairs {
			return op.TryMap(values.Slice(env, []pair{{}}), func(p pair) (pair, error) { return p, cause(tries.Add(1)) })
		}
	}
	c.refuses("first\n  in Map", failing(func(try int64) error { return errors.New([]string{"later", "first"}[1/try]) }))
	if tries.Load() != 4 {
		t.Errorf("%d tries", tries.Load())
	}
	if c.refuses("a passing fault", failing(func(int64) error { return dataflow.Permanent(errFlaky) })); tries.Load() != 1 {
		t.Errorf("a permanent error was tried %d times", tries.Load())
	}
}

type countingSink struct{ written *atomic.Int64 }

func (s countingSink) Open(*dataflow.Subtask) (dataflow.Writer[pair], error) { return s, nil }

func (s countingSink) Write(batch []pair) error {
	s.written.Add(int64(len(batch)))
	return nil
}

func (countingSink) Flush() error { return nil }

func (countingSink) Close() error { return nil }

func TestATaskIsNotRetriedWhereThatWouldLoseOrRepeatRecords(t *testing.T) {
	c := plain(t, 1, 1<<30)
	c.batchSize = 4
	var written atomic.Int64
	c.failures.Store(1)
	c.refuses("a passing fault", func(env *dataflow.Env) pairs {
		out := c.flaky(values.Slice(env, make([]pair, 30)))
		dataflow.Write(out, countingSink{&written})
		return out
	})
	if written.Load() != 16 {
		t.Errorf("a sink that does not commit was given %d records", written.Load())
	}
	c.failures.Store(1)
	c.options = []dataflow.RunOption{dataflow.WithStdin(strings.NewReader(strings.Repeat("line\n", 30)))}
	c.refuses("a passing fault", func(env *dataflow.Env) pairs {
		return c.flaky(op.Map(files.Read(env, "-", lines.Text()), func(line string) pair { return pair{Value: line} }))
	})
	if c.result.Retries != 0 {
		t.Errorf("a task that read a pipe was retried %d times", c.result.Retries)
	}
}

func TestAFailingJobLeavesNoSpillFile(t *testing.T) {
	forSeeds(t, 6, func(c *trial) {
		c.memory, c.streaming, c.options = tiny, false, []dataflow.RunOption{dataflow.WithRestarts(0)}
		input := crowd(c.draw(c.size(), 5000, 1))
		c.failures.Store(1)
		c.refuses("a passing fault", func(env *dataflow.Env) pairs {
			in := values.Slice(env, input)
			return c.flaky(oneOf(c, op.Sort[pair], func(in pairs, _ op.Order[pair], _ ...dataflow.Option) pairs {
				return op.Union(op.SemiJoin(byKey(in), byKey(in)), op.GroupReduce(byKey(in), digestGroup))
			})(in, inOrder))
		})
	})
}

func TestASpillFolderThatCannotBeWrittenIsNamedWithTheSizeNeeded(t *testing.T) {
	c := plain(t, 2, tiny)
	folder := t.TempDir()
	c.options = []dataflow.RunOption{dataflow.WithSpillDir(folder)}
	input := c.draw(20_000, 100, 1)
	c.refuses("cannot spill to "+folder+", where the job needs ", func(env *dataflow.Env) pairs {
		return op.Sort(values.Generate(env, 20_000, func(i int64) pair {
			if i%10_000 == 0 {
				_ = os.Remove(folder) // the other subtask may have
			}
			return input[i]
		}), inOrder)
	})
	if c.result.Retries != 0 {
		t.Errorf("%d retries", c.result.Retries)
	}
}

func TestARecordOverTheLimitIsRefusedByName(t *testing.T) {
	c := plain(t, 2, 1<<30)
	huge := []pair{{Value: strings.Repeat("x", 129<<20)}}
	for name, apply := range map[string]func(pairs) pairs{
		"Sort (runs)": func(in pairs) pairs { return op.Sort(in, op.Ascending(keyOf)) },
		"Slice":       func(in pairs) pairs { return op.PartitionByKey(byKey(in)) },
	} {
		c.refuses("operators.Pair[int64,string] takes 129MiB, and the limit is 128MiB: cut it into several\n  in "+name, func(env *dataflow.Env) pairs {
			return apply(values.Slice(env, slices.Clone(huge)))
		})
	}
}
