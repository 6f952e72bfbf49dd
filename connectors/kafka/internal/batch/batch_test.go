package batch

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/segmentio/kafka-go/compress"
)

// sealed is a batch of so many records, as a broker would have it at an offset.
func sealed(t testing.TB, offset int64, count int, compression compress.Compression) ([]byte, []Record) {
	var b Builder
	var records []Record
	for i := range int64(count) {
		r := Record{Offset: offset + i, Millis: 1000 - i*i, Value: fmt.Append(nil, strings.Repeat("v", int(i*7)))}
		if i%2 == 0 {
			r.Key, r.Headers = []byte{}, []Header{{"a", nil}, {"b", []byte("c")}}
		}
		b.Add(&r)
		records = append(records, r)
	}
	whole, err := b.Seal(Stamp{}, compression)
	if err != nil {
		t.Fatal(err)
	}
	binary.BigEndian.PutUint64(whole, uint64(offset))
	return whole, records
}

func readAll(fetched []byte) (records []Record, end int64, err error) {
	r, err := NewReader(fetched, 0, nil)
	for found := err == nil; found; {
		var record Record
		if found, err = r.Next(&record); found {
			records = append(records, record)
		}
		end = r.End()
	}
	return records, end, err
}

func TestAFetchThatIsCutAnywhereGivesItsWholeBatches(t *testing.T) {
	for compression := range compress.Zstd + 1 {
		first, want := sealed(t, 5, 20, compression)
		second, _ := sealed(t, 30, 3, compression)
		for cut := range second {
			got, end, err := readAll(slices.Concat(first, second[:cut]))
			if diff := cmp.Diff(want, got); diff != "" || end != 25 || err != nil {
				t.Fatalf("%v, cut at %d: the end is %d, the error %v, and the records differ by:\n%s", compression, cut, end, err, diff)
			}
		}
	}
}

func TestDamageIsAnErrorAndNeverAPanic(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 3000 {
		whole, _ := sealed(t, 0, 5, compress.Compression(random.IntN(5)))
		whole[attributesAt+random.IntN(len(whole)-attributesAt)] ^= byte(1 + random.IntN(255))
		if records, _, err := readAll(whole); err == nil || records != nil {
			t.Fatalf("a damaged batch gives %d records and %v", len(records), err)
		}
		// A faulty producer's damage has the right checksum.
		binary.BigEndian.PutUint32(whole[checksumAt:], checksum(whole))
		if records, _, _ := readAll(whole); len(records) > 5 {
			t.Fatalf("5 records have become %d", len(records))
		}
	}
}
