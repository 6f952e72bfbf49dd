package tfidf

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

// A Vector is sparse. Its Terms are numbers in a [Vocabulary], in rising order.
type Vector struct {
	Terms   []int32
	Weights []float64
}

// Length is the Euclidean norm.
func (v Vector) Length() float64 {
	var squares float64
	for _, weight := range v.Weights {
		squares += weight * weight
	}
	return math.Sqrt(squares)
}

// Normalize scales v to length 1, unless it has no terms.
func (v Vector) Normalize() {
	length := v.Length()
	for i := range v.Weights {
		v.Weights[i] /= length
	}
}

// A Document is an id and a vector of length 1, or of no terms if all were left out.
type Document struct {
	ID string
	Vector
}

// A Vocabulary is the terms of a corpus that are within the limits. Declare it with [op.Uses].
type Vocabulary struct{ *op.BroadcastSet[Term] }

// Terms returns the terms by number: the most frequent first, and then by their bytes.
func (v Vocabulary) Terms(s *dataflow.Subtask) ([]Term, error) {
	terms, err := v.Records(s)
	slices.SortFunc(terms, func(a, b Term) int { return cmp.Or(cmp.Compare(b.Value, a.Value), strings.Compare(a.Key, b.Key)) })
	return terms, err
}

// Vectors weighs each term as its count times 1 + ln((1+documents) / (1+documents with the term)).
func (c Corpus) Vectors() (dataflow.DataSet[Document], Vocabulary) {
	vocabulary := Vocabulary{op.NewBroadcastSet(c.Frequencies(op.FlatMap(c.Bags, func(b Bag, emit func(string)) {
		for _, term := range b.Terms {
			emit(term)
		}
	}, dataflow.ReadOnly())))}
	return op.MapWith(c.Bags, func(s *dataflow.Subtask) (func(Bag) (Document, error), error) {
		size, err := c.Size.Records(s)
		if err != nil {
			return nil, err
		}
		terms, err := vocabulary.Terms(s)
		numbers, idf := make(map[string]int32, len(terms)), make([]float64, len(terms))
		for i, term := range terms {
			numbers[term.Key], idf[i] = int32(i), 1+math.Log(float64(1+size[0].Documents)/float64(1+term.Value))
		}
		var counts Counts
		return func(b Bag) (Document, error) {
			counts.Set(b, numbers)
			v := Vector{make([]int32, len(counts)), make([]float64, len(counts))}
			for i := range counts {
				term, count := counts.At(i)
				v.Terms[i], v.Weights[i] = term, count*idf[term]
			}
			v.Normalize()
			return Document{b.ID, v}, nil
		}, err
	}, op.Uses(c.Size, vocabulary), dataflow.Name("Weigh"), dataflow.ReadOnly()), vocabulary
}

// Counts is a bag's terms by rising number, so that sums over them do not depend on the
// order of a text's words. Each is packed above its count, which makes sorting quick.
type Counts []uint64

// Set replaces c with the terms of b that have a number.
func (c *Counts) Set(b Bag, numbers map[string]int32) {
	*c = (*c)[:0]
	for i, term := range b.Terms {
		if number, ok := numbers[term]; ok {
			*c = append(*c, uint64(number)<<32|uint64(b.Counts[i]))
		}
	}
	slices.Sort(*c)
}

// At returns the number and the count of a term.
func (c Counts) At(i int) (term int32, count float64) {
	return int32(c[i] >> 32), float64(uint32(c[i]))
}
