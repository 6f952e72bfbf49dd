package scheduler

import (
	"math"
	"slices"
)

// forecast is in how many seconds a task would start and finish on a node, after
// the queued tasks that go before it. Both are infinite if other work has all the slots.
func (j *job) forecast(l *lane, r *region) (start, finish float64) {
	if l.bars(r) {
		return math.Inf(1), math.Inf(1)
	}
	// freeIn has, for each slot that is free or the run's, when it comes free.
	freeIn := j.run.scratch[:0]
	freeIn = append(freeIn, make([]float64, l.free)...)
	for _, a := range l.running {
		for range a.workers {
			freeIn = append(freeIn, j.remaining(a))
		}
	}
	if l.claimant != nil {
		freeIn = append(freeIn, make([]float64, l.Slots-len(freeIn))...)
		j.occupy(l, l.claimant, freeIn)
	}
	if j.run.scratch = freeIn; len(freeIn) == 0 {
		return math.Inf(1), math.Inf(1)
	}
	for _, ahead := range l.queued[:l.placeOf(r)] {
		j.occupy(l, ahead, freeIn)
	}
	return j.occupy(l, r, freeIn)
}

// occupy gives a task the slot that is free first, or all of them if it is critical.
func (j *job) occupy(l *lane, r *region, freeIn []float64) (start, finish float64) {
	if r.isCritical() {
		start = max(slices.Max(freeIn), j.strangersLeaveIn(l, r))
		finish = start + j.timeOn(l.node, r, 0)
		for slot := range freeIn {
			freeIn[slot] = finish
		}
		return start, finish
	}
	start = slices.Min(freeIn)
	others := l.Slots - len(freeIn)
	for _, at := range freeIn {
		if at > start {
			others++
		}
	}
	finish = start + j.timeOn(l.node, r, others)
	freeIn[slices.Index(freeIn, start)] = finish
	return start, finish
}

// strangersLeaveIn is when the slots of work that has no forecast, such as another job's, may be free for a
// critical task. They are taken to need as long again as it has waited, and at least as long as it runs.
func (j *job) strangersLeaveIn(l *lane, r *region) float64 {
	taken := l.Slots - l.free
	if l.claimant != nil {
		taken -= *l.claimed
	}
	for _, a := range l.running {
		taken -= len(a.workers)
	}
	if taken == 0 {
		return 0
	}
	return max(j.now.Sub(r.readyAt).Seconds(), j.model.Mean(j.traits[r.Stage].name))
}

// remaining takes a task that is overdue to need as long again as it is overdue by.
func (j *job) remaining(a *attempt) float64 {
	return math.Abs(a.expected - j.now.Sub(a.began).Seconds())
}

// timeOn is the seconds that a task takes on a node beside so many others, with the transfer of its input.
func (j *job) timeOn(n *node, r *region, others int) float64 {
	seconds := j.model.Seconds(j.traits[r.Stage].name, n.Name, others)
	for _, in := range r.reads {
		seconds += j.model.Transfer(in.holder.Name, n.Name, in.bytes)
	}
	return seconds
}

// read is a result that a step's task reads.
type read struct {
	edge   int
	holder *node
	bytes  int64
}

func readsOf(r *region) (reads []read) {
	for _, in := range r.stage.inputs {
		for _, producer := range in.sources(r.Slice) {
			reads = append(reads, read{in.edge, producer.holder().node, producer.latest.stored(in.result.Edge)})
		}
	}
	return reads
}

// bytesOn is how much of a task's input a node holds.
func (r *region) bytesOn(n *node) (bytes int64) {
	for _, in := range r.reads {
		if in.holder == n {
			bytes += in.bytes
		}
	}
	return bytes
}
