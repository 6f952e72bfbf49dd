package wordcount

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestGeneratedRanksFollowZipfsLaw(t *testing.T) {
	const draws = 500_000
	random := rand.New(rand.NewPCG(1, 0))
	counts := make([]float64, vocabularySize+1)
	for range draws {
		counts[zipfRank(random)]++
	}
	harmonic := math.Log(vocabularySize) + 0.5772
	for rank := 1; rank <= 20; rank++ {
		if want := draws / harmonic / float64(rank); math.Abs(counts[rank]-want) > 4*math.Sqrt(want) {
			t.Errorf("rank %d drawn %.0f times, want about %.0f", rank, counts[rank], want)
		}
	}
}
