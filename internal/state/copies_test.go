package state

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/internal/codec"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/keys"
	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/storage"
	"github.com/sluice-engine/sluice/internal/storage/memfs"
)

// marshaled has no pointers, but user code encodes it.
type marshaled struct{ n byte }

func (m marshaled) MarshalBinary() ([]byte, error) { return []byte{m.n}, nil }

func (m *marshaled) UnmarshalBinary(data []byte) error {
	m.n = data[0]
	return nil
}

func TestFilesHoldEntriesAsOfTheBarrierWhetherCopiedOrEncoded(t *testing.T) {
	type padded struct {
		Odd    bool
		Number int64
		Last   uint8
	}
	checkStored(t, true, func(int) struct{} { return struct{}{} })
	checkStored(t, true, func(n int) padded { return padded{n%2 == 1, int64(n), uint8(n)} })
	checkStored(t, true, func(n int) [201]byte { return [201]byte{0: byte(n), 200: byte(n >> 8)} })
	checkStored(t, false, func(n int) string { return strings.Repeat("v", n%300) })
	checkStored(t, false, func(n int) struct{ In [1]marshaled } { return struct{ In [1]marshaled }{[1]marshaled{{byte(n)}}} })
}

// checkStored changes two tables around barriers, and compares the bytes of each stored entry with a model's.
func checkStored[V any](t *testing.T, plain bool, valueOf func(int) V) {
	t.Run(fmt.Sprintf("%T", *new(V)), func(t *testing.T) {
		ctx, random := storage.WithFileSystem(t.Context(), memfs.New()), rand.New(rand.NewPCG(1, 2))
		store := (&Backend{Memory: memory.NewBudget(64 << 20), Folder: folder}).NewStore(ctx, Owner{Parallelism: 1, Durable: true, Streaming: true})
		defer store.Close()
		values, _ := codec.For[V]()
		var tables [2]*Table[V]
		for i := range tables {
			if tables[i] = Open(store, Spec[V]{Name: fmt.Sprint(i), Key: KeyOf(textKeys), Values: values}); tables[i].table.plain != plain {
				t.Fatalf("plain is not %v", plain)
			}
		}
		type place struct {
			table string
			name
		}
		model := map[place][]byte{}
		churn := func() {
			for range 5000 {
				table, key, space := tables[random.IntN(2)], strings.Repeat("k", random.IntN(300)), int64(random.IntN(9)-4)<<40
				canonical := textKeys.Append(nil, &key)
				at := place{table.table.Name, name{string(canonical), space}}
				id, _, _ := table.Put(key, space)
				if random.IntN(4) == 0 {
					table.Delete(id)
					delete(model, at)
					continue
				}
				table.Values[id] = valueOf(random.IntN(1 << 16))
				value, _ := values.Append(nil, &table.Values[id])
				model[at] = appendEncoded(nil, canonical, space, value)
			}
		}
		churn()
		for barrier := range int64(5) {
			want, stored := maps.Clone(model), store.Save(barrier+1)
			churn()
			var saved control.State
			err, got := stored(&saved), map[place][]byte{}
			for _, file := range saved.Files {
				err = errors.Join(err, readFile(ctx, folder, file, func(table string, entries []byte) error {
					return eachEntry(entries, func(e entry) error {
						at := place{table, name{string(e.key), e.space}}
						if got[at] = appendEncoded(nil, e.key, e.space, e.value); e.group != keys.GroupOf(e.key) {
							return errDamaged
						} else if e.value == nil {
							delete(got, at)
						}
						return nil
					})
				}))
			}
			if err != nil || !maps.EqualFunc(got, want, bytes.Equal) {
				t.Fatalf("barrier %d: got %d entries and %v, want %d", barrier+1, len(got), err, len(want))
			}
		}
	})
}
