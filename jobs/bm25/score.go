package bm25

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/sluice-engine/sluice/jobs/internal/tfidf"
)

type hit struct {
	ID    string
	Score float64
}

// A ranking is the best documents so far for a query.
type ranking struct {
	Query string
	Hits  []hit
}

// trim sorts the hits, equal scores by id, and keeps the top ones.
func (r *ranking) trim(top int) {
	slices.SortFunc(r.Hits, func(a, b hit) int {
		if a.Score != b.Score {
			return cmp.Compare(b.Score, a.Score)
		}
		return tfidf.CompareIDs(a.ID, b.ID)
	})
	r.Hits = r.Hits[:min(top, len(r.Hits))]
}

// A posting is a query that has a term. Its weight is the term's idf, times its repeats there.
type posting struct {
	query  int
	weight float64
}

// A scorer indexes the queries, so that the documents can pass by one at a time.
type scorer struct {
	*job
	meanLength float64
	numbers    map[string]int32
	postings   [][]posting // by term number

	// These are by query. A score below the floor cannot be among the top.
	rankings       []ranking
	scores, floors []float64

	counts  tfidf.Counts
	matched []int
}

func (j *job) newScorer(queries []tfidf.Bag, terms []tfidf.Term, size tfidf.Size) *scorer {
	s := &scorer{
		job: j, meanLength: float64(size.Terms) / float64(size.Documents), numbers: map[string]int32{}, postings: make([][]posting, len(terms)),
		rankings: make([]ranking, len(queries)), scores: make([]float64, len(queries)), floors: make([]float64, len(queries)),
	}
	// Every subtask must add a score's parts in the same order, for ties to be exact.
	slices.SortFunc(terms, func(a, b tfidf.Term) int { return strings.Compare(a.Key, b.Key) })
	for i, term := range terms {
		s.numbers[term.Key] = int32(i)
	}
	for q, query := range queries {
		s.rankings[q].Query = query.ID
		s.counts.Set(query, s.numbers)
		for i := range s.counts {
			term, repeats := s.counts.At(i)
			s.postings[term] = append(s.postings[term], posting{q, repeats * idf(terms[term].Value, size.Documents)})
		}
	}
	return s
}

// idf is Lucene's, which is always above 0.
func idf(withTerm, documents int64) float64 {
	return math.Log1p((float64(documents-withTerm) + 0.5) / (float64(withTerm) + 0.5))
}

// score offers a document to every query that shares a term with it.
func (s *scorer) score(bag tfidf.Bag) {
	halfSaturation := s.k1 * (1 - s.b + s.b*float64(bag.Length)/s.meanLength)
	scores, matched := s.scores, s.matched[:0]
	s.counts.Set(bag, s.numbers)
	for i := range s.counts {
		term, count := s.counts.At(i)
		saturation := count / (count + halfSaturation)
		for _, p := range s.postings[term] {
			if scores[p.query] == 0 {
				matched = append(matched, p.query)
			}
			scores[p.query] += p.weight * saturation
		}
	}
	for _, q := range matched {
		if scores[q] >= s.floors[q] {
			s.offer(q, hit{strings.Clone(bag.ID), scores[q]})
		}
		scores[q] = 0
	}
	s.matched = matched
}

// offer trims only once there are twice too many hits, which spreads the cost of sorting.
func (s *scorer) offer(q int, h hit) {
	r := &s.rankings[q]
	if r.Hits = append(r.Hits, h); len(r.Hits)/2 >= s.top {
		r.trim(s.top)
		s.floors[q] = r.Hits[s.top-1].Score
	}
}
