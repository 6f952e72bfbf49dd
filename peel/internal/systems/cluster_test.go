package systems

import "testing"

func TestWorkersGetCoresOfTheirOwnWhileTheyLast(t *testing.T) {
	for _, test := range []struct {
		taken, slots int
		want         string
	}{{0, 2, "2,3"}, {2, 2, "8,9"}, {3, 3, "9,2,3"}, {0, 6, "2,3,8,9"}} {
		if got := coresOf([]int{2, 3, 8, 9}, test.taken, test.slots); got != test.want {
			t.Errorf("%d slots after %d get %s, want %s", test.slots, test.taken, got, test.want)
		}
	}
}
