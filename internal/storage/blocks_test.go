package storage_test

import (
	"fmt"
	"testing"

	"github.com/sluice-engine/sluice/internal/storage"
	"github.com/sluice-engine/sluice/internal/storage/hdfs"
)

func TestSplitsFollowBlocks(t *testing.T) {
	a, b, c := hdfs.Replica{Host: "a", Rack: "/1"}, hdfs.Replica{Host: "b", Rack: "/1"}, hdfs.Replica{Host: "c", Rack: "/2"}
	blocks := []storage.Block{
		{Offset: 0, Length: 96, Replicas: []hdfs.Replica{b, a}},
		{Offset: 96, Length: 96, Replicas: []hdfs.Replica{c, b}},
		{Offset: 192, Length: 10},
	}
	for size, want := range map[int64]int64{1000: 96, 96: 96, 95: 48, 20: 12, 1: 3} {
		if got := storage.AlignSplits(blocks, size); got != want || storage.AlignSplits(blocks[:1], size) != size {
			t.Errorf("splits of %d become %d, want %d", size, got, want)
		}
	}
	for span, want := range map[[2]int64]string{
		{0, 96}: "[a b] [/1]", {3, 96}: "[a b] [/1]", {93, 96}: "[b c] [/1 /2]", {0, 202}: "[b] [/1]", {192, 10}: "[] []", {300, 1}: "[] []",
	} {
		if got := fmt.Sprint(storage.Holders(blocks, span[0], span[1])); got != want {
			t.Errorf("%d bytes from %d are on %s, want %s", span[1], span[0], got, want)
		}
	}
}
