package storage

import (
	"slices"
	"sort"

	"github.com/sluice-engine/sluice/internal/storage/hdfs"
)

// Block is a stretch of a file, and the machines that hold it.
type Block = hdfs.Block

// AlignSplits returns the largest size, up to about size, that cuts a file at all its blocks' ends.
func AlignSplits(blocks []Block, size int64) int64 {
	if len(blocks) < 2 || blocks[0].Length == 0 {
		return size
	}
	aligned := blocks[0].Length
	for aligned > size && aligned%2 == 0 {
		aligned /= 2
	}
	return aligned
}

// Holders names the machines that hold most of a range of a file, and their racks.
func Holders(blocks []Block, offset, length int64) (hosts, racks []string) {
	held, most := map[hdfs.Replica]int64{}, int64(0)
	first := sort.Search(len(blocks), func(i int) bool { return blocks[i].Offset+blocks[i].Length > offset })
	for _, block := range blocks[first:] {
		share := min(block.Offset+block.Length, offset+length) - max(block.Offset, offset)
		if share <= 0 {
			break
		}
		for _, replica := range block.Replicas {
			held[replica] += share
			most = max(most, held[replica])
		}
	}
	for replica := range held {
		if held[replica] >= most-most/4 {
			hosts, racks = append(hosts, replica.Host), append(racks, replica.Rack)
		}
	}
	slices.Sort(hosts)
	slices.Sort(racks)
	return slices.Compact(hosts), slices.Compact(racks)
}
