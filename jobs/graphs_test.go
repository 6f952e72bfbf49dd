package jobs_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/sluice-engine/sluice/jobs/components"
	"github.com/sluice-engine/sluice/jobs/pagerank"
)

type edge struct{ from, to int64 }

// drawGraph has repeated edges, loops, vertices with no edge from or to them, and ids of any size.
func drawGraph(t *testing.T, random *rand.Rand) (edges []edge, input string) {
	vertices, scale, separator := 1+random.Int64N(80), oneOf[int64](random, 1, -7, 1<<55), oneOf(random, ",", "\t", " ")
	var lines []string
	for range random.IntN(120) {
		e := edge{random.Int64N(vertices) * scale, random.Int64N(vertices) * scale}
		edges, lines = append(edges, e), append(lines, fmt.Sprint(e.from, separator, e.to))
	}
	return edges, dealt(t, random, lines)
}

func naiveRanks(edges []edge, rounds int, damping, tolerance float64) (want table, taken int) {
	degrees := map[int64]float64{}
	for _, e := range edges {
		degrees[e.from]++
		degrees[e.to] += 0
	}
	ranks, n := map[int64]float64{}, float64(len(degrees))
	for vertex := range degrees {
		ranks[vertex] = 1 / n
	}
	for moved := math.Inf(1); taken < rounds && moved > tolerance; taken++ {
		next := map[int64]float64{}
		for vertex, degree := range degrees {
			next[vertex] += (1 - damping) / n
			for other := range degrees {
				if degree == 0 {
					next[other] += damping * ranks[vertex] / n
				}
			}
		}
		for _, e := range edges {
			next[e.to] += damping * ranks[e.from] / degrees[e.from]
		}
		moved = 0
		for vertex := range next {
			moved = max(moved, math.Abs(next[vertex]-ranks[vertex]))
		}
		ranks = next
	}
	for vertex, rank := range ranks {
		want = append(want, append([]string{fmt.Sprint(vertex)}, cells(rank)...))
	}
	return want, taken
}

func TestPagerankAgainstNaiveCode(t *testing.T) {
	forSeeds(t, func(t *testing.T, random *rand.Rand, ways []way) {
		edges, input := drawGraph(t, random)
		rounds, damping, tolerance := oneOf(random, 0, 1, 10, 30), oneOf(random, 0.85, 0.5), oneOf(random, -1, 1e-3)
		want, taken := naiveRanks(edges, rounds, damping, tolerance)
		for _, w := range ways {
			result := w.expect(t, want, pagerank.Define, "--input", input,
				"--iterations", fmt.Sprint(rounds), "--damping", fmt.Sprint(damping), "--tolerance", fmt.Sprint(tolerance))
			if result.Round != taken {
				t.Errorf("%d rounds, want %d", result.Round, taken)
			}
		}
	})
	expectError(t, "--damping must be from 0 to 1", pagerank.Define, "--input", "x", "--damping", "85")
}

func TestComponentsAgainstNaiveCode(t *testing.T) {
	forSeeds(t, func(t *testing.T, random *rand.Rand, ways []way) {
		edges, input := drawGraph(t, random)
		least := map[int64]int64{}
		for _, e := range edges {
			least[e.from], least[e.to] = e.from, e.to
		}
		for range least {
			for _, e := range edges {
				least[e.from], least[e.to] = min(least[e.from], least[e.to]), min(least[e.from], least[e.to])
			}
		}
		var want table
		for vertex, component := range least {
			want = append(want, []string{fmt.Sprint(vertex), fmt.Sprint(component)})
		}
		for _, w := range ways {
			w.expect(t, want, components.Define, "--input", input)
		}
	})
}

func TestAVertexWithManyEdges(t *testing.T) {
	const leaves = 10_000
	var text []byte
	joined, ranked := table{{"0", "0"}}, table{append([]string{"0"}, cells((0.15+0.85*leaves/(leaves+1))/(leaves+1))...)}
	for leaf := 1; leaf <= leaves; leaf++ {
		text, joined = fmt.Appendf(text, "0,%d\n", leaf), append(joined, []string{fmt.Sprint(leaf), "0"})
		ranked = append(ranked, append([]string{fmt.Sprint(leaf)}, cells((0.15+0.85*leaves/(leaves+1)+0.85/leaves)/(leaves+1))...))
	}
	plainly.expect(t, joined, components.Define, "--input", file(t, string(text)))
	plainly.expect(t, ranked, pagerank.Define, "--input", file(t, string(text)), "--iterations", "1")
}
