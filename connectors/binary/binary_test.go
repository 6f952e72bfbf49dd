package binary_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/connectors/binary"
	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/internal/scan/scantest"
	"github.com/sluice-engine/sluice/dataflow"
)

type tagged struct {
	Tag  byte
	Body struct{ Halves [2][2]byte }
}

func expectError(t *testing.T, err error, message string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), message) {
		t.Errorf("got %v, want an error with %q", err, message)
	}
}

func TestCheckRefusesWhatIsNotBytes(t *testing.T) {
	type nested struct{ Inner [2]struct{ Count uint16 } }
	type padded struct {
		Key [3]byte
		End struct{}
	}
	expectError(t, binary.Of[nested]().Check(), "field Inner.Count has type uint16")
	expectError(t, binary.Of[struct{ Key []byte }]().Check(), "field Key has type []uint8")
	expectError(t, binary.Of[struct{ Next *byte }]().Check(), "field Next has type *uint8")
	expectError(t, binary.Of[padded]().Check(), "field End has no bytes")
	expectError(t, binary.Of[string]().Check(), "expected an array of bytes")
	expectError(t, binary.Of[[0]byte]().Check(), "it has 0 bytes")
}

func TestFieldsTakeBytesInOrder(t *testing.T) {
	want := make([]tagged, 2)
	want[0].Tag, want[0].Body.Halves = 0xef, [2][2]byte{{0xbb, 0xbf}, {'\r', '\n'}}
	want[1].Tag, want[1].Body.Halves = 0, [2][2]byte{{1, 2}, {3, 0xff}}
	got := scantest.EveryWay(t, binary.Of[tagged](), "\xef\xbb\xbf\r\n\x00\x01\x02\x03\xff", nil)
	if !reflect.DeepEqual(got, scantest.Result[tagged]{Records: want}) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestAPartialRecordFailsTheFile(t *testing.T) {
	const message = "in has 7 bytes, which is not a multiple of the record size, 3"
	for unsized, before := range map[bool]int{false: 0, true: 2} {
		got := scantest.Read(binary.Of[[3]byte](), &scantest.File{Text: "aaabbbc", Unsized: unsized}, 3, false)
		if got.Failure != message || len(got.Records) != before {
			t.Errorf("unsized %t: got %+v, want %d records and %q", unsized, got, before, message)
		}
	}
}

func TestAPipeGivesWhatHasArrived(t *testing.T) {
	pipe := &scantest.Pipe{Arrived: "aaab"}
	reader, err := binary.Of[[3]byte]().Open(pipe, format.Part{End: -1})
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	batch := make([][3]byte, 4)
	for _, want := range []string{"aaa", "bcd"} {
		if n, err := reader.Read(batch); n != 1 || err != nil || string(batch[0][:]) != want {
			t.Fatalf("got %q and %v, want %q", batch[:n], err, want)
		}
		pipe.Arrived = "cde"
	}
}

func copyFile(t *testing.T, input, output string, options ...dataflow.Option) (printed []byte, err error) {
	var out bytes.Buffer
	_, err = dataflow.Run(t.Context(), func(env *dataflow.Env) error {
		files.Write(files.Read(env, input, binary.Of[[100]byte](), options...), output, binary.Of[[100]byte]())
		return nil
	}, dataflow.WithParallelism(1), dataflow.WithStdout(&out))
	return out.Bytes(), err
}

func save(t *testing.T, name string, content []byte) string {
	t.Helper()
	if strings.HasSuffix(name, ".gz") {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, err := w.Write(content)
		if err := errors.Join(err, w.Close()); err != nil {
			t.Fatal(err)
		}
		content = packed.Bytes()
	}
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, content, 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestJobsKeepEveryByte(t *testing.T) {
	content := make([]byte, 100*3000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	for _, start := range []string{"\xef\xbb\xbf", "\xff\xfe", "\x1f\x8b\x08"} {
		copy(content, start)
		for _, name := range []string{"in.bin", "in.bin.gz"} {
			folder := t.TempDir()
			if _, err := copyFile(t, save(t, name, content), folder, files.SplitSize(70_001)); err != nil {
				t.Fatal(err)
			}
			if printed, err := copyFile(t, folder+"/*.bin", "-"); err != nil || !bytes.Equal(printed, content) {
				t.Errorf("%s that starts with %q came back as %d other bytes: %v", name, start, len(printed), err)
			}
		}
	}
}

func TestJobsRefuseWhatWouldDamageRecords(t *testing.T) {
	for _, name := range []string{"in.bin", "in.bin.gz"} {
		_, err := copyFile(t, save(t, name, make([]byte, 250)), "-", dataflow.SkipMalformed())
		expectError(t, err, name+" has 250 bytes, which is not a multiple of the record size, 100")
	}
	_, err := copyFile(t, save(t, "in.bin", make([]byte, 200)), "-", files.Encoding("latin1"))
	expectError(t, err, "the input is not text")
}
