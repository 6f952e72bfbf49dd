package operators

import (
	"cmp"
	"errors"
	"math"
	"sync"
)

// Aggregator folds records of type T into an accumulator A, which starts as its
// zero value, and makes a result R of that. The result must not depend on the
// order of the records or on how they were split among accumulators, because
// records are folded before the shuffle too.
type Aggregator[T, A, R any] struct {
	Add func(accumulator *A, record T)
	// Merge adds another accumulator, which it may keep or change.
	Merge  func(accumulator *A, other A)
	Result func(accumulator A) R

	// addAll, if set, adds records[i] to accumulators[ids[i]] in a loop of its own.
	addAll func(accumulators []A, ids []int32, records []T)
	// gathers is set if accumulators are as large as their records, so that
	// folding before the shuffle gains nothing.
	gathers bool
	invalid error
}

func (a Aggregator[T, A, R]) check() error {
	if a.Add == nil || a.Merge == nil || a.Result == nil {
		return errors.New("an Aggregator needs all of Add, Merge and Result")
	}
	return a.invalid
}

func (a Aggregator[T, A, R]) addBatch(accumulators []A, ids []int32, records []T) {
	if a.addAll != nil {
		a.addAll(accumulators, ids, records)
		return
	}
	for i, id := range ids {
		a.Add(&accumulators[id], records[i])
	}
}

func itself[A any](a A) A { return a }

// Counting counts records.
func Counting[T any]() Aggregator[T, int64, int64] {
	return Aggregator[T, int64, int64]{
		Add: func(count *int64, _ T) { *count++ }, Merge: func(count *int64, other int64) { *count += other }, Result: itself[int64],
		addAll: func(counts []int64, ids []int32, _ []T) {
			for _, id := range ids {
				counts[id]++
			}
		},
	}
}

// Reduction is the accumulator of Reducing.
type Reduction[T any] struct {
	value T
	set   bool
}

// Reducing combines records two at a time. Combine must be associative and
// commutative, and may change and return its first argument.
func Reducing[T any](combine func(a, b T) T) Aggregator[T, Reduction[T], T] {
	add := func(r *Reduction[T], record T) {
		if r.set {
			record = combine(r.value, record)
		}
		r.value, r.set = record, true
	}
	return Aggregator[T, Reduction[T], T]{
		Add: add, Result: func(r Reduction[T]) T { return r.value },
		Merge: func(r *Reduction[T], other Reduction[T]) {
			if other.set {
				add(r, other.value)
			}
		},
	}
}

// Number is what Summing adds.
type Number interface {
	~int | ~int32 | ~int64 | ~uint | ~uint32 | ~uint64 | ~float32 | ~float64
}

// Summing adds a number of each record. The last digits of a sum of floats
// depend on the order of the records; Summarize's hardly do.
func Summing[T any, N Number](number func(T) N) Aggregator[T, N, N] {
	return Aggregator[T, N, N]{
		Add: func(sum *N, record T) { *sum += number(record) }, Merge: func(sum *N, other N) { *sum += other }, Result: itself[N],
		addAll: byNumbers(number, func(sums []N, ids []int32, numbers []N) {
			for i, n := range numbers {
				sums[ids[i]] += n
			}
		}),
	}
}

// byNumbers takes a number of each record first and then adds them, so that the
// loop that misses the cache has no calls in it.
func byNumbers[T, N, A any](number func(T) N, add func(accumulators []A, ids []int32, numbers []N)) func([]A, []int32, []T) {
	buffers := sync.Pool{New: func() any { return new([256]N) }}
	return func(accumulators []A, ids []int32, records []T) {
		numbers := buffers.Get().(*[256]N)
		defer buffers.Put(numbers)
		for from := 0; from < len(ids); from += len(numbers) {
			part := records[from:min(len(ids), from+len(numbers))]
			for i := range part {
				numbers[i] = number(part[i])
			}
			add(accumulators, ids[from:], numbers[:len(part)])
		}
	}
}

// Least finds the lowest of a value of each record, as min does.
func Least[T any, V cmp.Ordered](value func(T) V) Aggregator[T, Reduction[V], V] {
	return extreme(value, false)
}

// Greatest finds the highest of a value of each record, as max does.
func Greatest[T any, V cmp.Ordered](value func(T) V) Aggregator[T, Reduction[V], V] {
	return extreme(value, true)
}

func extreme[T any, V cmp.Ordered](value func(T) V, greatest bool) Aggregator[T, Reduction[V], V] {
	return Aggregator[T, Reduction[V], V]{
		Add: func(r *Reduction[V], record T) { keepExtreme(r, value(record), greatest) }, Result: func(r Reduction[V]) V { return r.value },
		Merge: func(r *Reduction[V], other Reduction[V]) {
			if other.set {
				keepExtreme(r, other.value, greatest)
			}
		},
		addAll: byNumbers(value, func(all []Reduction[V], ids []int32, values []V) {
			for i, v := range values {
				keepExtreme(&all[ids[i]], v, greatest)
			}
		}),
	}
}

func keepExtreme[V cmp.Ordered](r *Reduction[V], v V, greatest bool) {
	kept := v
	if r.set {
		kept = r.value
	}
	if r.set = true; greatest {
		r.value = max(kept, v)
	} else {
		r.value = min(kept, v)
	}
}

// All gathers the records themselves, in no particular order. It is for results
// that need all of a group or window at once.
func All[T any]() Aggregator[T, []T, []T] {
	return Aggregator[T, []T, []T]{
		Add:    func(all *[]T, record T) { *all = append(*all, record) },
		Merge:  func(all *[]T, other []T) { *all = append(*all, other...) },
		Result: itself[[]T], gathers: true,
	}
}

// Summary describes some numbers.
type Summary struct {
	Count              int64
	Min, Max, Sum, Avg float64
}

// Tally is the accumulator of Summarize.
type Tally struct {
	count int64
	// lost is what rounding has dropped from sum.
	least, most, sum, lost float64
}

func (t *Tally) widen(count int64, least, most float64) {
	if t.count == 0 {
		t.least, t.most = least, most
	}
	t.count, t.least, t.most = t.count+count, min(t.least, least), max(t.most, most)
}

func (t *Tally) addToSum(x float64) {
	total := t.sum + x
	kept := total - t.sum
	t.sum, t.lost = total, t.lost+((t.sum-(total-kept))+(x-kept))
}

func tallyAll(tallies []Tally, ids []int32, numbers []float64) {
	for i, x := range numbers {
		t := &tallies[ids[i]]
		t.widen(1, x, x)
		t.addToSum(x)
	}
}

// Summarize gives the Summary of a number in each record. It adds in twice the
// precision of a float64, so the order of the records hardly ever shows in the sum.
func Summarize[T any](number func(T) float64) Aggregator[T, Tally, Summary] {
	return Aggregator[T, Tally, Summary]{
		Add: func(t *Tally, record T) {
			x := number(record)
			t.widen(1, x, x)
			t.addToSum(x)
		},
		addAll: byNumbers(number, tallyAll),
		Merge: func(t *Tally, other Tally) {
			if other.count > 0 {
				t.lost += other.lost
				t.widen(other.count, other.least, other.most)
				t.addToSum(other.sum)
			}
		},
		Result: func(t Tally) Summary {
			if !math.IsInf(t.sum, 0) {
				t.sum += t.lost
			}
			return Summary{t.count, t.least, t.most, t.sum, t.sum / float64(t.count)}
		},
	}
}
