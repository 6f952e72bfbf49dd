package hashtable

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/internal/kernels"
	"github.com/sluice-engine/sluice/internal/memory"
)

// skewedKeys draws keys by Zipf's law and lays them out as the words of a text.
func skewedKeys(distinct, n int) []string {
	random := rand.New(rand.NewPCG(1, 1))
	var text []byte
	for range n {
		text = append(strconv.AppendInt(append(text, "word"...), int64(math.Pow(float64(distinct), random.Float64())), 36), ' ')
	}
	return strings.Fields(string(text))
}

func BenchmarkCount(b *testing.B) {
	for _, distinct := range []int{2000, 430_000} {
		keys := skewedKeys(distinct, 1<<22)
		b.Run(fmt.Sprint("index/", distinct), func(b *testing.B) {
			x, ids, counts := New(), make([]int32, 1024), make([]int64, distinct)
			for b.Loop() {
				for at := 0; at < len(keys); at += len(ids) {
					x.Find(keys[at:][:len(ids)], nil, ids)
					kernels.Prefetch(counts, ids)
					for _, id := range ids {
						counts[id]++
					}
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(keys)), "ns/key")
		})
		b.Run(fmt.Sprint("map/", distinct), func(b *testing.B) {
			counts := map[string]int64{}
			for b.Loop() {
				for _, key := range keys {
					counts[key]++
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(keys)), "ns/key")
		})
	}
}

func BenchmarkSumByID(b *testing.B) {
	random, bytes := rand.New(rand.NewPCG(1, 1)), make([]byte, 0, 8<<22)
	keys := make([]string, 1<<22)
	for i := range keys {
		bytes = binary.LittleEndian.AppendUint64(bytes, uint64(math.Pow(random.Float64(), 3)*400_000))
		keys[i] = View(bytes[8*i:])
	}
	x, ids, sums := New(), make([]int32, 1024), memory.Table[float64](1<<19, 1<<19)
	for b.Loop() {
		for at := 0; at < len(keys); at += len(ids) {
			x.Find(keys[at:][:len(ids)], nil, ids)
			kernels.Prefetch(sums, ids)
			for _, id := range ids {
				sums[id]++
			}
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(keys)), "ns/key")
}
