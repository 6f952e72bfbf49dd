package memory

// Allowance is the memory of a holder that can spill. It is for one goroutine at a time.
type Allowance struct {
	held  *Reservation
	share int64
}

// minShare is enough to work in, however many holders there are.
const minShare = 256 << 10

// Allow returns an Allowance for one of so many holders that work at once.
// Together they leave a quarter of the budget to what cannot spill.
func (b *Budget) Allow(holders int) *Allowance {
	return &Allowance{b.Reserve("records that can spill"), max(minShare, b.Unit()*3/4/int64(holders))}
}

// Split takes one of so many parts of the share, for an Allowance of its own.
func (a *Allowance) Split(parts int64) *Allowance {
	part := a.share / parts
	a.share -= part
	return &Allowance{a.held.budget.Reserve(a.held.what), part}
}

// Share is the most that the holder may have.
func (a *Allowance) Share() int64 { return a.share }

// Held is what the holder has reserved.
func (a *Allowance) Held() int64 { return a.held.Size() }

// Fits reports whether the holder may have so many bytes, and if so reserves
// them. An eighth of its share always fits, so that it gets on however much
// others hold.
func (a *Allowance) Fits(size int64) bool {
	return size <= a.share && (a.held.Resize(size) == nil || size <= a.share/8)
}

// FitsFreely is Fits for a holder that works about as well with less. Beyond a
// quarter of its share it takes only memory that is free, and has nothing spilled for it.
func (a *Allowance) FitsFreely(size int64) bool {
	if size <= a.share/4 {
		return a.Fits(size)
	}
	return size <= a.share && a.held.TryResize(size)
}

// Release gives everything back. The Allowance can be used again.
func (a *Allowance) Release() { a.held.Release() }
