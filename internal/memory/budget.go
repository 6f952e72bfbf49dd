// Package memory is the one budget that everything long-lived in a worker
// reserves from.
package memory

import (
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/dustin/go-humanize"
)

// Budget hands out part of a process's memory. The rest is room for the
// garbage collector, batches in flight and user code.
type Budget struct {
	units   atomic.Int64
	process int64
	used    atomic.Int64
	reclaim atomic.Pointer[func(bytes int64) error]
}

// NewBudget returns the budget of a process that may use so many bytes in all.
func NewBudget(process int64) *Budget { return &Budget{process: process} }

// Limit is the most that can be reserved at once.
func (b *Budget) Limit() int64 { return b.Process() / 2 }

// Process is the bytes that the whole process keeps within.
func (b *Budget) Process() int64 { return b.process * max(1, b.units.Load()) }

// Scale makes the budget so many times its first size, as its worker gains and loses slots.
func (b *Budget) Scale(units int) { b.units.Store(int64(units)) }

// Unit is the Limit before scaling. What is shared out of it stays the same all through a job.
func (b *Budget) Unit() int64 { return b.process / 2 }

// Used is what is reserved now.
func (b *Budget) Used() int64 { return b.used.Load() }

// OnShortage sets what frees about so many bytes when a reservation does not
// fit. It is called from any goroutine, and must not call Resize to grow.
func (b *Budget) OnShortage(reclaim func(bytes int64) error) { b.reclaim.Store(&reclaim) }

// Reserve starts an empty reservation. What says what it holds, for errors.
func (b *Budget) Reserve(what string) *Reservation { return &Reservation{budget: b, what: what} }

// Reservation is one holder's share of a Budget. It is for one goroutine at a time.
type Reservation struct {
	budget *Budget
	what   string
	size   int64
}

// Size is what the reservation holds.
func (r *Reservation) Size() int64 { return r.size }

// Resize makes the reservation size bytes, moving what is only cached to disk
// if need be, or else leaves it as it is and returns an *ExhaustedError.
// Shrinking always succeeds.
func (r *Reservation) Resize(size int64) error {
	b := r.budget
	for !r.TryResize(size) {
		used, reclaim := b.Used(), b.reclaim.Load()
		if reclaim != nil && size <= b.Limit() {
			if err := (*reclaim)(used + size - r.size - b.Limit()); err != nil {
				return err
			}
		}
		if b.Used() >= used && !r.TryResize(size) {
			return &ExhaustedError{what: r.what, wanted: size, others: used - r.size, budget: b}
		}
	}
	return nil
}

// TryResize is Resize with only the memory that is free.
func (r *Reservation) TryResize(size int64) bool {
	b, growth := r.budget, size-r.size
	for growth != 0 {
		used := b.used.Load()
		if growth > 0 && used+growth > b.Limit() {
			return false
		}
		if b.used.CompareAndSwap(used, used+growth) {
			break
		}
	}
	r.size = size
	return true
}

// Release gives everything back.
func (r *Reservation) Release() {
	r.budget.used.Add(-r.size)
	r.size = 0
}

// ExhaustedError is a reservation that did not fit.
type ExhaustedError struct {
	what           string
	wanted, others int64
	budget         *Budget
}

func (e *ExhaustedError) Error() string {
	return fmt.Sprintf("out of memory: %s for %s and %s held elsewhere pass the %s that --memory %s leaves for data; raise --memory",
		Size(e.wanted), e.what, Size(e.others), Size(e.budget.Limit()), Size(e.budget.Process()))
}

// Size spells a number of bytes as --memory takes it.
func Size(bytes int64) string {
	return strings.ReplaceAll(humanize.IBytes(uint64(bytes)), " ", "")
}
