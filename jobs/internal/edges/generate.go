package edges

import (
	"bufio"
	"fmt"
	"io"
	"math/bits"
	"math/rand/v2"
	"strconv"
)

const edgesPerVertex = 12

// Generate writes rows lines "source,target" of an R-MAT graph with the
// probabilities of Graph 500: 0.57, 0.19, 0.19 and 0.05. Ids are below rows/12,
// or below 2 in a tiny graph, and say nothing of a vertex's degree. Some ids have
// no edge, and edges may repeat or be loops. It uses integer arithmetic alone, so
// a seed gives the same bytes on every architecture.
func Generate(w io.Writer, rows int64, seed uint64) error {
	if rows < 0 {
		return fmt.Errorf("cannot generate %d rows", rows)
	}
	random := rand.NewPCG(seed, 0)
	vertices := uint64(max(rows/edgesPerVertex, 2))
	levels := bits.Len64(vertices - 1)
	ids := scrambler{vertices, levels, random.Uint64()}
	out := bufio.NewWriterSize(w, 1<<16)
	var line []byte
	for rows > 0 {
		source, target := descend(random, levels)
		if source >= vertices || target >= vertices {
			continue
		}
		line = append(strconv.AppendUint(line[:0], ids.scramble(source), 10), ',')
		line = append(strconv.AppendUint(line, ids.scramble(target), 10), '\n')
		if _, err := out.Write(line); err != nil {
			return err
		}
		rows--
	}
	return out.Flush()
}

// descend picks a cell of the adjacency matrix by picking a quarter of it levels times.
func descend(random *rand.PCG, levels int) (source, target uint64) {
	// The quarters share the 65,536 values of a draw in this order.
	const topRight, bottomLeft, bottomRight = 57 << 16 / 100, 76 << 16 / 100, 95 << 16 / 100
	var draws uint64
	for level := range levels {
		if level%4 == 0 {
			draws = random.Uint64()
		}
		draw := draws & 0xffff
		draws >>= 16
		quarter := (topRight-1-draw)>>63 + (bottomLeft-1-draw)>>63 + (bottomRight-1-draw)>>63
		source, target = source<<1|quarter>>1, target<<1|quarter&1
	}
	return source, target
}

// scrambler permutes the numbers below limit, which take up to width bits.
type scrambler struct {
	limit uint64
	width int
	key   uint64
}

// scramble repeats a permutation of all numbers of the width until it is back below the limit.
func (s scrambler) scramble(id uint64) uint64 {
	mask, half := uint64(1)<<s.width-1, (s.width+1)/2
	for {
		id = (id + s.key) * 0x9e3779b97f4a7c15 & mask
		id = (id ^ id>>half) * 0xbf58476d1ce4e5b9 & mask
		if id ^= id >> half; id < s.limit {
			return id
		}
	}
}
