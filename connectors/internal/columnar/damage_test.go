package columnar_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/sluice-engine/sluice/connectors/arrow"
	"github.com/sluice-engine/sluice/connectors/internal/scan/scantest"
	"github.com/sluice-engine/sluice/connectors/parquet"
	"github.com/sluice-engine/sluice/connectors/row"
)

func points(n int) (records []point) {
	for _, p := range portables(3, n) {
		records = append(records, p.Point)
	}
	return records
}

// damaged has each byte of a file changed in turn, or each seventh in a short run.
func damaged(file string, visit func(at int, file string)) {
	random := rand.New(rand.NewPCG(1, 2))
	step := 1
	if testing.Short() {
		step = 7
	}
	for at := 0; at < len(file); at += step {
		changed := []byte(file)
		changed[at] ^= []byte{1, 0x80, 0xff, byte(1 + random.IntN(255))}[random.IntN(4)]
		visit(at, string(changed))
	}
}

func TestDamageNeverChangesTheNumberOfRows(t *testing.T) {
	records := points(30)
	for name, file := range map[string]string{
		"parquet":        write(t, parquet.Of[point](parquet.Compress("none"), parquet.RowGroupSize(1)), records...),
		"parquet-snappy": write(t, parquet.Of[point](parquet.Compress("snappy")), records...),
		"arrow":          write(t, of[arrow.Batch]("arrow"), read(t, arrow.Batches(), write(t, of[point]("arrows"), records...))...),
		"arrows":         write(t, of[point]("arrows"), records...),
	} {
		t.Run(name, func(t *testing.T) {
			name, _, _ = strings.Cut(name, "-")
			tried, refused := 0, 0
			damaged(file, func(at int, file string) {
				tried++
				got := tryRead(of[row.Row](name), file)
				if got.Failure != "" {
					refused++
				} else if len(got.Records) != len(records) {
					t.Errorf("with byte %d changed, %d rows were read", at, len(got.Records))
				}
			})
			if refused < tried/10 {
				t.Errorf("only %d of %d changes were noticed", refused, tried)
			}
		})
	}
}

func FuzzParquet(f *testing.F) {
	f.Add(write(f, parquet.Of[point](parquet.Compress("snappy")), points(30)...))
	f.Add(write(f, parquet.Of[portable](parquet.Compress("none")), portables(1, 3)...))
	fuzzFiles(f, "parquet", write(f, parquet.Of[point](parquet.Compress("none"), parquet.RowGroupSize(1)), points(20)...))
}

func FuzzArrow(f *testing.F) {
	f.Add(write(f, of[portable]("arrows"), portables(1, 3)...))
	f.Add(write(f, arrow.Of[point](arrow.Compress("lz4"), arrow.Stream()), points(20)...))
	fuzzFiles(f, "arrow", write(f, of[point]("arrow"), points(20)...))
}

// fuzzFiles checks that a file is refused, or gives the same rows whole and in parts.
func fuzzFiles(f *testing.F, name, seed string) {
	f.Add(seed)
	f.Fuzz(func(t *testing.T, file string) {
		whole := scantest.Read(of[row.Row](name), &scantest.File{Text: file}, int64(len(file))+1, false)
		if parts := tryRead(of[row.Row](name), file); whole.Failure == "" && parts.Failure == "" {
			same(t, fmt.Sprint(parts.Records), fmt.Sprint(whole.Records))
		}
	})
}

func TestDamageToAPageOfOursNeverChangesAValue(t *testing.T) {
	records := points(30)
	file := write(t, parquet.Of[point](), records...)
	pages := len(file) - 8 - int(binary.LittleEndian.Uint32([]byte(file[len(file)-8:])))
	damaged(file, func(at int, file string) {
		if got := tryRead(parquet.Of[point](), file); at < pages && got.Failure == "" && got.Skipped == nil {
			same(t, got.Records, records)
		}
	})
}

func TestAFileThatIsCutShortIsAnError(t *testing.T) {
	eachFormat(t, func(t *testing.T, name string) {
		file, whole := write(t, of[point](name), points(10)...), 0
		for size := 1; size < len(file); size++ {
			if tryRead(of[point](name), file[:size]).Failure == "" {
				whole++
			}
		}
		// A stream may end after its schema, and after its batch.
		same(t, whole, map[string]int{"arrows": 2}[name])
		says(t, tryRead(of[point](name), file[:len(file)-20]).Failure, "the file is damaged")
		says(t, tryRead(of[point](name), "sensor,value\n").Failure, `it starts with "sens`)
	})
}

func TestJoinedStreamsAreAnError(t *testing.T) {
	stream := write(t, of[point]("arrows"), points(3)...)
	says(t, tryRead(of[point]("arrows"), stream+stream).Failure, "goes on behind the end of its stream")
}

// failingFile cannot be read beyond some bytes.
type failingFile struct {
	*scantest.File
	after int64
}

var errDisk = errors.New("the disk has failed")

func (f failingFile) Open(offset int64) (io.ReadCloser, error) {
	content, err := f.File.Open(offset)
	return io.NopCloser(io.MultiReader(io.LimitReader(content, max(0, f.after-f.Served.Load())), iotest.ErrReader(errDisk))), err
}

func TestAFailureOfTheStorageIsNotCalledDamage(t *testing.T) {
	eachFormat(t, func(t *testing.T, name string) {
		file := write(t, of[point](name), points(300)...)
		for after := int64(0); after < int64(len(file)); after += 97 {
			got := scantest.Read(of[point](name), failingFile{&scantest.File{Text: file}, after}, 1, false)
			if says(t, got.Failure, errDisk.Error()); strings.Contains(got.Failure, "damaged") {
				t.Fatal(got.Failure)
			}
		}
	})
}

// failingWriter fails one call.
type failingWriter struct{ callsBefore int }

func (w *failingWriter) Write(p []byte) (int, error) {
	if w.callsBefore--; w.callsBefore == -1 {
		return 0, errDisk
	}
	return len(p), nil
}

func TestEveryFailedWriteIsReported(t *testing.T) {
	records := points(200)
	eachFormat(t, func(t *testing.T, name string) {
		for call := 0; ; call++ {
			out := &failingWriter{call}
			w, err := of[point](name).Create(out)
			err = errors.Join(err, w.Write(records[:100]), w.Write(records[100:]), w.Close())
			if out.callsBefore >= 0 {
				same(t, err, nil)
				return
			}
			says(t, err, errDisk.Error())
		}
	})
}
