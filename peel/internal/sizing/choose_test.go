package sizing

import (
	"cmp"
	"math/big"
	"math/rand/v2"
	"testing"
	"time"
)

// A puzzle has whole seconds and cents, so that fractions solve it exactly. Its
// figures are small and round, so that limits are often met to the second and the cent.
type puzzle struct {
	tasks, taskTime, overhead, taskMemory, overheadMemory int64
	cores, memory, price                                  int64
	deadline, budget, billing, maxInstances               int64
}

// solve returns the best number of instances by cost and by time, or 0 if none will do.
func (p puzzle) solve() (cheapestCount, fastestCount int) {
	var usable int64
	for usable < p.cores && p.overheadMemory+(usable+1)*p.taskMemory <= p.memory {
		usable++
	}
	type outcome struct{ seconds, cents *big.Rat }
	var cheap, fast outcome
	for n := int64(1); usable > 0 && n <= p.maxInstances; n++ {
		busy := min(n*usable, p.tasks)
		coreSeconds := p.tasks*p.taskTime + p.overhead*busy
		o := outcome{big.NewRat(coreSeconds, busy), big.NewRat(n*coreSeconds*p.price, busy*3600)}
		if p.billing > 0 {
			periods := (coreSeconds + busy*p.billing - 1) / (busy * p.billing)
			o.cents = big.NewRat(n*periods*p.billing*p.price, 3600)
		}
		if p.deadline > 0 && o.seconds.Cmp(big.NewRat(p.deadline, 1)) > 0 || p.budget > 0 && o.cents.Cmp(big.NewRat(p.budget, 1)) > 0 {
			continue
		}
		if cheapestCount == 0 || cmp.Or(o.cents.Cmp(cheap.cents), o.seconds.Cmp(cheap.seconds)) < 0 {
			cheap, cheapestCount = o, int(n)
		}
		if fastestCount == 0 || cmp.Or(o.seconds.Cmp(fast.seconds), o.cents.Cmp(fast.cents)) < 0 {
			fast, fastestCount = o, int(n)
		}
	}
	return cheapestCount, fastestCount
}

func TestAgainstBruteForceInExactFractions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	oneOf := func(values ...int64) int64 { return values[random.IntN(len(values))] }
	const puzzles = 3000
	solved := 0
	for range puzzles {
		p := puzzle{
			tasks: oneOf(1, 7, 60, 360, 1+random.Int64N(5000)), taskTime: oneOf(1, 10, 60, 700), overhead: oneOf(0, 0, 30, 600),
			taskMemory: random.Int64N(4), overheadMemory: random.Int64N(3),
			cores: 1 + random.Int64N(8), memory: 1 + random.Int64N(16), price: oneOf(7, 10, 30, 110),
			deadline: oneOf(0, 60, 600, 3600, 9000), budget: oneOf(0, 30, 210, 330, 5000), billing: oneOf(0, 1, 60, 3600), maxInstances: 1 + random.Int64N(50),
		}
		j := job{p.tasks, float64(p.tasks * p.taskTime), float64(p.overhead), size(p.taskMemory), size(p.overheadMemory)}
		limits := terms{time.Duration(p.deadline) * time.Second, time.Duration(p.billing) * time.Second, float64(p.budget) / 100, int(p.maxInstances)}
		instance := instanceType{"", coreCount(p.cores), size(p.memory), money(p.price) / 100}
		wantCheapest, wantFastest := p.solve()
		if got, err := cheapest.best(j, limits, instance); got.Instances != wantCheapest {
			t.Fatalf("%+v: the cheapest is %+v (%v), want %d", p, got, err, wantCheapest)
		}
		if got, err := fastest.best(j, limits, instance); got.Instances != wantFastest {
			t.Fatalf("%+v: the fastest is %+v (%v), want %d", p, got, err, wantFastest)
		}
		if wantCheapest > 0 {
			solved++
		}
	}
	if solved < puzzles/4 || solved > puzzles*3/4 {
		t.Errorf("%d of %d puzzles have an answer, which leaves one side hardly tested", solved, puzzles)
	}
}
