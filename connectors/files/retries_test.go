package files_test

import (
	"os"
	"testing"

	"github.com/sluice-engine/sluice/connectors/binary"
	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/lines"
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/control"
)

func TestWhatWouldFailAgainIsNotRetried(t *testing.T) {
	whole := zipped("a\nb\n")
	inFolder(t, tree{"cut.gz": whole[:len(whole)-1], "whole.gz": whole, "hidden.txt": whole, "foreign.txt": "\xff\xff"})
	wantFinal := func(said string, err error) {
		t.Helper()
		if wantError(t, err, said); !control.IsPermanent(err) {
			t.Errorf("it was tried again: %v", err)
		}
	}
	_, err := readLines(t, "cut.gz")
	wantFinal("is truncated", err)
	_, err = readLines(t, "hidden.txt")
	wantFinal("is compressed with", err)
	_, err = readLines(t, "foreign.txt", files.Encoding("shift_jis"))
	wantFinal("not valid", err)
	_, err = readWith[[3]byte](t, nil, "whole.gz", binary.Of[[3]byte]())
	wantFinal("not a multiple", err)

	if os.Geteuid() != 0 {
		must(t, os.Mkdir("locked", 0o555))
		_, err = runJob(t.Context(), func(env *dataflow.Env) { files.Write(values.Slice(env, []string{"a"}), "locked", lines.Text()) })
		wantFinal("permission denied", err)
	}
}
