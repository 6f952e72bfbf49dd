package textcluster

import (
	"math/bits"

	"github.com/sluice-engine/sluice/jobs/internal/tfidf"
)

// Weights are added as whole numbers of units. Such sums are exact in any order, so no
// rounding can send a document to another cluster at another parallelism.
const unitsInOne = 1 << 32

// A sum is that of some of a cluster's vectors, by rising term.
type sum struct {
	Cluster int32
	Terms   []int32
	Units   []uint64
}

func (s sum) direction() tfidf.Vector {
	v := tfidf.Vector{Terms: s.Terms, Weights: make([]float64, len(s.Units))}
	for i, units := range s.Units {
		v.Weights[i] = float64(units)
	}
	v.Normalize()
	return v
}

// An adder makes one sum after another, of vectors and sums that have terms.
type adder struct {
	units   []uint64 // by term
	present []uint64 // a bit for each term
}

func (a *adder) makeRoom(terms []int32) {
	if lacking := int(terms[len(terms)-1])/64 + 1 - len(a.present); lacking > 0 {
		a.present, a.units = append(a.present, make([]uint64, lacking)...), append(a.units, make([]uint64, 64*lacking)...)
	}
}

func (a *adder) add(term int32, units uint64) {
	a.units[term] += units
	a.present[term>>6] |= 1 << (term & 63)
}

func (a *adder) addVector(v tfidf.Vector) {
	a.makeRoom(v.Terms)
	for i, term := range v.Terms {
		a.add(term, uint64(int64(v.Weights[i]*unitsInOne+0.5)))
	}
}

func (a *adder) addSum(s sum) {
	a.makeRoom(s.Terms)
	for i, term := range s.Terms {
		a.add(term, s.Units[i])
	}
}

// take returns the sum so far, and starts the next.
func (a *adder) take(cluster int32) sum {
	terms := 0
	for _, word := range a.present {
		terms += bits.OnesCount64(word)
	}
	s := sum{cluster, make([]int32, 0, terms), make([]uint64, 0, terms)}
	for i, word := range a.present {
		for ; word != 0; word &= word - 1 {
			term := 64*i + bits.TrailingZeros64(word)
			s.Terms, s.Units = append(s.Terms, int32(term)), append(s.Units, a.units[term])
			a.units[term] = 0
		}
	}
	clear(a.present)
	return s
}
