package cell

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestSuccessDoesNotAllocate(t *testing.T) {
	p := TimeParser{Zone: zone(t, "Europe/Berlin")}
	room := make([]byte, 0, 64)
	allocations := testing.AllocsPerRun(10, func() {
		for _, s := range []string{"12", "1.2E+01", "1,234,567.0", "−1 234", "1234567890123456789.000000000000000000000000"} {
			v, _ := ParseFloat(s, false)
			_, _ = ParseInt(s, false)
			_, _ = ParseUint(strings.TrimPrefix(s, "−"), false)
			AppendFloat(room, v, 64)
		}
		_, _ = ParseBool("TRUE")
		for want, texts := range timeSpellings {
			for _, s := range texts {
				if OrderOf(s); want[0] != '!' {
					at, _ := p.Parse(s)
					AppendTime(room, at)
				}
			}
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

// There are too many sample cells for a branch predictor to learn.
const sampleCells = 1 << 16

func benchmarkCells(b *testing.B, name string, next func(i int) string, run func(cells []string)) {
	cells := make([]string, sampleCells)
	for i := range cells {
		cells[i] = next(i)
	}
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			run(cells)
		}
		b.ReportMetric(float64(b.Elapsed())/float64(b.N*sampleCells), "ns/cell")
	})
}

func BenchmarkFloat(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, decimals := range map[string]int{"2 decimals": 2, "6 decimals": 6, "shortest": -1} {
		next := func(int) string { return strconv.FormatFloat(100*random.NormFloat64(), 'f', decimals, 64) }
		benchmarkCells(b, name+"/cell", next, func(cells []string) {
			for _, s := range cells {
				_, _ = ParseFloat(s, false)
			}
		})
		benchmarkCells(b, name+"/strconv", next, func(cells []string) {
			for _, s := range cells {
				_, _ = strconv.ParseFloat(s, 64)
			}
		})
		var row string
		benchmarkCells(b, name+"/prefix", next, func(cells []string) {
			if row == "" {
				row = strings.Join(cells, ",") + "\n"
			}
			for s := row; s != ""; {
				_, n := FloatPrefix(s)
				if n == 0 {
					n = strings.IndexAny(s, ",\n")
				}
				s = s[n+1:]
			}
		})
	}
}

func BenchmarkParseTime(b *testing.B) {
	at := func(i int) time.Time { return time.UnixMilli(1706696100000 + 1234*int64(i)).UTC() }
	parse := func(p *TimeParser) func([]string) {
		return func(cells []string) {
			for _, s := range cells {
				_, _ = p.Parse(s)
			}
		}
	}
	benchmarkCells(b, "epoch", func(i int) string { return strconv.FormatInt(at(i).UnixMilli(), 10) }, parse(&TimeParser{}))
	for name, layout := range map[string]string{
		"RFC 3339": time.RFC3339, "milliseconds": "2006-01-02T15:04:05.000Z", "dots": "02.01.2006 15:04:05", "RFC 1123": time.RFC1123,
	} {
		benchmarkCells(b, name, func(i int) string { return at(i).Format(layout) }, parse(&TimeParser{}))
	}
	benchmarkCells(b, "zone", func(i int) string { return at(i).Format(time.DateTime) }, parse(&TimeParser{Zone: zone(b, "Europe/Berlin")}))
}

func BenchmarkAppendTime(b *testing.B) {
	at, room := time.Unix(1706696100, 0).UTC(), make([]byte, 0, 64)
	b.Run("cell", func(b *testing.B) {
		for b.Loop() {
			AppendTime(room, at)
		}
	})
	b.Run("time", func(b *testing.B) {
		for b.Loop() {
			at.AppendFormat(room, time.RFC3339Nano)
		}
	})
}
