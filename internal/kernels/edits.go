package kernels

import "math/bits"

const (
	// maxLane is the longest pattern that shares a vector with others.
	maxLane = 64
	// stripWords is how much of a row is searched at once: four vectors, which
	// hide each other's latency.
	stripWords = 16
)

// A Symbol is two rows of a match table, and stands at the places marked in
// both. So about 2√n rows serve an alphabet of n.
type Symbol [2]uint32

// A Hit is a pattern's number and its edit distance from a text.
type Hit struct{ Pattern, Distance int }

// Patterns are strings of one length, laid out for the bit-parallel edit distance
// of Myers, in Hyyrö's form. Each has a lane of every row, with a bit for each
// of its places: 8, 16 or 32 bits, or a multiple of 64.
type Patterns struct {
	length, count int
	lane          int // in bits
	stride        int // the words in a row
	table         []uint64
}

// NewPatterns returns count patterns that match nothing until they are Set. The
// length must be at least 1.
func NewPatterns(count, length, rows int) *Patterns {
	p := &Patterns{length: length, count: count}
	if length > maxLane {
		p.lane = (length + 63) &^ 63
		p.stride = count * (p.lane / 64)
	} else {
		p.lane = max(8, 1<<bits.Len(uint(length-1)))
		p.stride = (count + p.perStrip() - 1) / p.perStrip() * stripWords
	}
	p.table = make([]uint64, rows*p.stride)
	return p
}

func (p *Patterns) perStrip() int { return stripWords * 64 / p.lane }

// Set puts a symbol at a place of a pattern.
func (p *Patterns) Set(pattern, place int, s Symbol) {
	bit := uint64(pattern)*uint64(p.lane) + uint64(place)
	for _, row := range s {
		p.table[int(row)*p.stride+int(bit/64)] |= 1 << (bit % 64)
	}
}

// Near searches the patterns in order, from 0 or an earlier call's next, for those
// at most limit edits from text. It stops soon after the first that it finds, or
// after pattern to-1, and appends to hits all such before next. The rows of text
// must be in the table.
func (p *Patterns) Near(text []Symbol, from, to, limit int, hits []Hit) (_ []Hit, next int) {
	if p.length > maxLane {
		return p.nearLong(text, from, to, limit, hits)
	}
	find := findStripPortable
	if useAVX2 {
		find = findStripAVX2
	}
	return p.nearShort(find, text, from, to, limit, hits)
}

// A strip has a lane for each of its patterns, with a score from 0 to twice their
// length: the distance, less the text's length, plus the pattern's. That fits any
// lane, however long the text.
type strip [stripWords]uint64

// A stripFinder returns the first strip in [from, to) with a score of at most
// limit, and its scores, or else to. The limit is from 0 to twice the length.
type stripFinder func(p *Patterns, text []Symbol, from, to, limit int) (at int, scores strip)

func (p *Patterns) nearShort(find stripFinder, text []Symbol, from, to, limit int, hits []Hit) (_ []Hit, next int) {
	each, excess := p.perStrip(), len(text)-p.length
	end := (to + each - 1) / each
	if limit < excess {
		return hits, end * each
	}
	at, scores := find(p, text, from/each, end, min(limit, excess+2*p.length)-excess)
	if at == end {
		return hits, end * each
	}
	for i := range min(each, p.count-at*each) {
		bit := i * p.lane
		if distance := int(uint8(scores[bit/64]>>(bit%64))) + excess; distance <= limit {
			hits = append(hits, Hit{at*each + i, distance})
		}
	}
	return hits, (at + 1) * each
}

// laneOnes has the lowest bit of each lane of a word.
func (p *Patterns) laneOnes() uint64 { return ^uint64(0) / (^uint64(0) >> (64 - p.lane)) }

// places has the bits of a word that stand for places of patterns.
func (p *Patterns) places() uint64 { return p.laneOnes() * (^uint64(0) >> (64 - p.length)) }

// findStripPortable keeps a column of the usual matrix as the cells that are one
// more (up) and one less (down) than the cell above. A score is read off the last.
func findStripPortable(p *Patterns, text []Symbol, from, to, limit int) (at int, scores strip) {
	ones, places := p.laneOnes(), p.places()
	tops := ones << (p.lane - 1)
	// Adding this sets bit 7 of the scores above the limit. None is above 128.
	bias := ones * uint64(127-min(limit, 127))
	for at = from; at < to; at++ {
		var ups, downs strip
		for i := range ups {
			ups[i] = ^uint64(0)
		}
		for _, s := range text {
			first := (*strip)(p.table[int(s[0])*p.stride+at*stripWords:])
			second := (*strip)(p.table[int(s[1])*p.stride+at*stripWords:])
			advance(&ups, &downs, first, second, ^tops)
		}
		above := ones << 7
		for i := range scores {
			scores[i] = sumLanes(onesInBytes(ups[i]&places)+onesInBytes(places&^downs[i]), p.lane) & (ones * 0xff)
			above &= scores[i] + bias
		}
		if above != ones<<7 || limit > 127 {
			return at, scores
		}
	}
	return to, strip{}
}

// advance moves a strip on by one symbol. The top bits of lanes, which inner lacks,
// are left out of sums and shifts, so that nothing carries into the next lane.
func advance(ups, downs, first, second *strip, inner uint64) {
	for i := range ups {
		up, down := ups[i], downs[i]
		match := first[i]&second[i] | down
		same := (match&up&inner + up&inner) ^ up&inner | match
		notRising, falling := ((same|up)&^down&inner)<<1, (same&up&inner)<<1
		ups[i], downs[i] = falling|notRising&^same, same&^notRising
	}
}

func onesInBytes(w uint64) uint64 {
	w -= w >> 1 & (0x55 * eachByte)
	w = w&(0x33*eachByte) + w>>2&(0x33*eachByte)
	return (w + w>>4) & (0x0f * eachByte)
}

// sumLanes adds up the bytes of each lane in its lowest.
func sumLanes(w uint64, lane int) uint64 {
	for shift := 8; shift < lane; shift *= 2 {
		w += w >> shift
	}
	return w
}

func (p *Patterns) nearLong(text []Symbol, from, to, limit int, hits []Hit) (_ []Hit, next int) {
	edge := make([]uint8, len(text))
	for pattern := from; pattern < to; pattern++ {
		if distance := p.longDistance(pattern, text, edge); distance <= limit {
			return append(hits, Hit{pattern, distance}), pattern + 1
		}
	}
	return hits, to
}

// longDistance takes a pattern 64 places at a time. From one block to the next,
// edge has the steps along the matrix row between them: bit 0 is set unless a
// step rises, and bit 1 if it falls.
func (p *Patterns) longDistance(pattern int, text []Symbol, edge []uint8) int {
	clear(edge)
	blocks, distance := p.lane/64, len(text)
	for block := range blocks {
		column := p.table[pattern*blocks+block:]
		up, down := ^uint64(0), uint64(0)
		for i, s := range text {
			stayed, fell := uint64(edge[i]&1), uint64(edge[i]>>1)
			match := column[int(s[0])*p.stride]&column[int(s[1])*p.stride] | down | fell
			same := (match&up + up) ^ up | match
			notRising, falling := (same|up)&^down, same&up
			edge[i] = uint8(notRising>>63 | falling>>63<<1)
			notRising, falling = notRising<<1|stayed, falling<<1|fell
			up, down = falling|notRising&^same, same&^notRising
		}
		unused := max(0, (block+1)*64-p.length)
		distance += bits.OnesCount64(up<<unused) - bits.OnesCount64(down<<unused)
	}
	return distance
}
