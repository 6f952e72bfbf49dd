package kmeans

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
)

const (
	generatedClusters = 64

	// Generated coordinates are counted in millionths.
	millionths    = 1_000_000
	centreRange   = 100 * millionths
	clusterSpread = 3 * millionths
)

// Generate writes rows points "x,y" with six decimals, scattered with a
// standard deviation of 3 round 64 centres that lie between -100 and 100 on
// each axis. It uses integer arithmetic alone, so a seed gives the same bytes on
// every architecture.
func Generate(w io.Writer, rows int64, seed uint64) error {
	if rows < 0 {
		return fmt.Errorf("cannot generate %d rows", rows)
	}
	random := rand.New(rand.NewPCG(seed, 0))
	var centres [generatedClusters]struct{ x, y int64 }
	for i := range centres {
		centres[i].x, centres[i].y = uniformWithin(random, centreRange), uniformWithin(random, centreRange)
	}
	out := bufio.NewWriterSize(w, 1<<16)
	var line []byte
	for range rows {
		centre := centres[random.IntN(len(centres))]
		line = append(appendMillionths(line[:0], centre.x+scatter(random)), ',')
		line = append(appendMillionths(line, centre.y+scatter(random)), '\n')
		if _, err := out.Write(line); err != nil {
			return err
		}
	}
	return out.Flush()
}

func uniformWithin(random *rand.Rand, limit int64) int64 {
	return random.Int64N(2*limit+1) - limit
}

// scatter is bell-shaped: the sum of three uniform draws within ±s has standard
// deviation s.
func scatter(random *rand.Rand) int64 {
	var sum int64
	for range 3 {
		sum += uniformWithin(random, clusterSpread)
	}
	return sum
}

func appendMillionths(line []byte, value int64) []byte {
	if value < 0 {
		line, value = append(line, '-'), -value
	}
	line = strconv.AppendInt(line, value/millionths, 10)
	// A leading 1 keeps the fraction's zeros, and then gives its place to the point.
	point := len(line)
	line = strconv.AppendInt(line, millionths+value%millionths, 10)
	line[point] = '.'
	return line
}
