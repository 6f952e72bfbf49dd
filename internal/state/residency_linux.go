package state

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/dgraph-io/badger/v4"
	sst "github.com/dgraph-io/badger/v4/table"
	"golang.org/x/sys/unix"
)

// limitResidency keeps the mapped pages of Badger's tables within their
// allowance. Badger maps every table whole and never lets go, so all of the state
// would come to count as the process's own memory. The pages stay in the kernel's cache.
func (db *spillDB) limitResidency() {
	r := &db.residency
	r.mu.Lock()
	defer r.mu.Unlock()
	if mapped := mappedBytes(); mapped > r.floor+r.allowance {
		db.unmapPages()
		r.floor = mappedBytes()
	} else {
		r.floor = min(r.floor, mapped)
	}
}

// mappedBytes is the process's resident memory that belongs to files.
func mappedBytes() int64 {
	var size, resident, shared int64
	text, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(text), &size, &resident, &shared) // without /proc, nothing is limited
	return shared * int64(os.Getpagesize())
}

func (db *spillDB) unmapPages() {
	// An iterator keeps every table that it was made with mapped. Those listed both
	// before and after it was made are among them, so their addresses cannot come
	// to hold anything else, which the advice would erase.
	before, pinned := map[uint64]bool{}, map[string]bool{}
	for _, t := range db.Tables() {
		before[t.ID] = true
	}
	view := db.NewTransaction(false)
	defer view.Discard()
	defer view.NewIterator(badger.IteratorOptions{}).Close()
	for _, t := range db.Tables() {
		pinned[filepath.Join(filepath.Base(db.folder.Path()), sst.IDToFilename(t.ID))] = before[t.ID]
	}
	maps, _ := os.ReadFile("/proc/self/maps")
	for line := range strings.Lines(string(maps)) {
		var start, end uintptr
		folder, file := filepath.Split(strings.TrimSpace(line))
		if !pinned[filepath.Join(filepath.Base(folder), file)] {
			continue
		}
		if _, err := fmt.Sscanf(line, "%x-%x", &start, &end); err == nil {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_DONTNEED)
		}
	}
}
