package broker

import (
	"slices"
	"sync"
)

// Roster is the brokers that can be asked about a cluster. Clients share it, so
// that a short-lived one does not wait for a broker that another has found dead.
type Roster struct {
	given []string

	mu sync.Mutex
	// order ends with the broker that has failed last.
	order []string
}

// NewRoster starts with some addresses, which it never forgets.
func NewRoster(addresses ...string) *Roster {
	return &Roster{given: addresses, order: slices.Clone(addresses)}
}

func (r *Roster) bestFirst() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.order)
}

// learn takes the brokers that the cluster has now.
func (r *Roster) learn(members []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.order = slices.DeleteFunc(r.order, func(address string) bool {
		return !slices.Contains(r.given, address) && !slices.Contains(members, address)
	})
	for _, address := range members {
		if !slices.Contains(r.order, address) {
			r.order = append(r.order, address)
		}
	}
}

func (r *Roster) demote(address string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if at := slices.Index(r.order, address); at >= 0 {
		r.order = append(slices.Delete(r.order, at, at+1), address)
	}
}
