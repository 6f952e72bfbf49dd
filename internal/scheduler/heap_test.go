package scheduler

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestALineGivesItsLeastItemWhateverOrderTheyCameIn(t *testing.T) {
	chance, l := rand.New(rand.NewPCG(1, 2)), newLine(func(a, b int) bool { return a < b })
	var want []int
	for i := range 2000 {
		if len(want) == 0 || chance.IntN(2000) > i {
			item := i + chance.IntN(200)
			l.add(item)
			want = append(want, item)
			slices.Sort(want)
		} else {
			l.removeFirst()
			want = want[1:]
		}
		if l.Len() != len(want) || len(want) > 0 && l.first() != want[0] {
			t.Fatalf("after step %d it has %+v, want %v", i, l, want)
		}
	}
}

func TestARankingKeepsTrackOfItemsThatChangeOrLeave(t *testing.T) {
	type item struct{ value, index int }
	chance := rand.New(rand.NewPCG(1, 2))
	r := ranking[*item]{less: func(a, b *item) bool { return a.value < b.value }, moved: func(it *item, index int) { it.index = index }}
	for step := range 2000 {
		switch choice := chance.IntN(4); {
		case choice < 2 || r.Len() == 0:
			r.add(&item{value: chance.IntN(100)})
		case choice == 2:
			r.remove(chance.IntN(r.Len()))
		default:
			changed := r.items[chance.IntN(r.Len())]
			changed.value = chance.IntN(100)
			r.fix(changed.index)
		}
		for index, it := range r.items {
			if it.index != index || r.less(it, r.items[max(0, index-1)/2]) {
				t.Fatalf("after step %d, %+v is at %d", step, it, index)
			}
		}
	}
}
