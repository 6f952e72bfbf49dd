package broker

import (
	"slices"
	"testing"
)

func TestARosterHasTheGivenBrokersAndTheMembersWithTheFailedLast(t *testing.T) {
	r := NewRoster("given", "a")
	r.learn([]string{"a", "gone"})
	r.demote("given")
	r.learn([]string{"a", "b"})
	r.demote("a")
	if got, want := r.bestFirst(), []string{"given", "b", "a"}; !slices.Equal(got, want) {
		t.Errorf("the order is %q, want %q", got, want)
	}
}
