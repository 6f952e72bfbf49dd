package state

import (
	"container/heap"
)

// schedule lists a table's ids by space, in order of arrival within a space.
type schedule struct {
	// links is by id. Each space's ids form a ring.
	links []struct{ previous, next int32 }
	// first has an entry for each space in spaces: Absent if it has emptied.
	first   map[int64]int32
	spaces  spaceHeap
	emptied int
	// latest is the id that was last added, plus one, for as long as it is the last of latestSpace. That spares the map.
	latest      int32
	latestSpace int64
}

func newSchedule() *schedule { return &schedule{first: map[int64]int32{}} }

func (s *schedule) add(id int32, space int64) {
	if int(id) == len(s.links) {
		s.links = append(s.links, struct{ previous, next int32 }{})
	}
	last := s.latest - 1
	if s.latest = id + 1; last != Absent && space == s.latestSpace {
		s.linkAfter(last, id)
		return
	}
	s.latestSpace = space
	first, known := s.first[space]
	if !known {
		s.spaces = append(s.spaces, space)
		heap.Fix(&s.spaces, len(s.spaces)-1)
	} else if first == Absent {
		s.emptied--
	}
	if !known || first == Absent {
		s.first[space], s.links[id].previous, s.links[id].next = id, id, id
		return
	}
	s.linkAfter(s.links[first].previous, id)
}

func (s *schedule) linkAfter(last, id int32) {
	first := s.links[last].next
	s.links[id].previous, s.links[id].next = last, first
	s.links[last].next, s.links[first].previous = id, id
}

func (s *schedule) remove(id int32, space int64) {
	if s.latest == id+1 {
		s.latest = 0
	}
	link := s.links[id]
	if link.next != id {
		s.links[link.previous].next, s.links[link.next].previous = link.next, link.previous
		if s.first[space] == id {
			s.first[space] = link.next
		}
		return
	}
	s.noteEmptied(space)
}

// removeFirst removes ids that list has returned.
func (s *schedule) removeFirst(space int64, ids []int32) {
	if space == s.latestSpace {
		s.latest = 0
	}
	last, next := s.links[ids[0]].previous, s.links[ids[len(ids)-1]].next
	if next == ids[0] {
		s.noteEmptied(space)
	} else {
		s.first[space], s.links[next].previous, s.links[last].next = next, last, next
	}
}

func (s *schedule) noteEmptied(space int64) {
	s.first[space] = Absent
	s.emptied++
	for len(s.spaces) > 0 && s.first[s.spaces[0]] == Absent {
		delete(s.first, s.spaces[0])
		heap.Pop(&s.spaces)
		s.emptied--
	}
	if s.emptied > 64+len(s.spaces)/2 {
		s.dropEmptied()
	}
}

func (s *schedule) dropEmptied() {
	s.spaces, s.emptied = s.spaces[:0], 0
	for space, first := range s.first {
		if first == Absent {
			delete(s.first, space)
		} else {
			s.spaces = append(s.spaces, space)
		}
	}
	heap.Init(&s.spaces)
}

func (s *schedule) empty() bool { return len(s.spaces) == 0 }

func (s *schedule) lowest() int64 { return s.spaces[0] }

// list fills ids with the first of a space's ids.
func (s *schedule) list(space int64, ids []int32) []int32 {
	first := s.first[space]
	ids[0] = first
	n := 1
	for id := s.links[first].next; id != first && n < len(ids); id = s.links[id].next {
		ids[n] = id
		n++
	}
	return ids[:n]
}

func (s *schedule) size() int { return 8*cap(s.links) + 8*cap(s.spaces) + 32*len(s.first) }

// spaceHeap grows by append and heap.Fix, and its Pop returns nothing, so that
// no space is boxed.
type spaceHeap []int64

func (h spaceHeap) Len() int           { return len(h) }
func (h spaceHeap) Less(i, j int) bool { return h[i] < h[j] }
func (h spaceHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *spaceHeap) Push(space any)    { *h = append(*h, space.(int64)) }

func (h *spaceHeap) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}
