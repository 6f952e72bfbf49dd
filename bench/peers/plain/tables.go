package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
)

// sortRecords deals the records' places into buckets by their first two bytes, and sorts each of those.
func sortRecords() {
	const size = 100
	type entry struct{ head, at uint64 }
	records := load(*input)
	starts := make([]int, 1<<16+1)
	heads := make([]uint64, len(records)/size)
	onEachCore(func(core int) (none struct{}) {
		for i := len(heads) * core / cores; i < len(heads)*(core+1)/cores; i++ {
			heads[i] = binary.BigEndian.Uint64(records[i*size:])
		}
		return none
	})
	for _, head := range heads {
		starts[head>>48+1]++
	}
	for bucket := range 1 << 16 {
		starts[bucket+1] += starts[bucket]
	}
	entries, next := make([]entry, len(heads)), slices.Clone(starts)
	onEachCore(func(core int) struct{} {
		first, end := uint64(core<<16/cores), uint64((core+1)<<16/cores)
		for i, head := range heads {
			if bucket := head >> 48; bucket >= first && bucket < end {
				entries[next[bucket]] = entry{head, uint64(i * size)}
				next[bucket]++
			}
		}
		return writePart(core, "", func(w *bufio.Writer) {
			for bucket := first; bucket < end; bucket++ {
				own := entries[starts[bucket]:starts[bucket+1]]
				slices.SortFunc(own, func(a, b entry) int {
					if a.head != b.head {
						return cmp.Compare(a.head, b.head)
					}
					return bytes.Compare(records[a.at:][:10], records[b.at:][:10])
				})
				for _, e := range own {
					_, _ = w.Write(records[e.at:][:size]) // Flush tells
				}
			}
		})
	})
}

func skipCells(line []byte, cells int) []byte {
	at := 0
	for ; cells > 0; at++ {
		if line[at] == '|' {
			cells--
		}
	}
	return line[at:]
}

// keySet has a bit for each key.
type keySet []uint64

func newKeySet(keys []int64) keySet {
	set := make(keySet, slices.Max(keys)/64+1)
	for _, key := range keys {
		set[key/64] |= 1 << (key % 64)
	}
	return set
}

func (s keySet) has(key int64) bool { return key/64 < int64(len(s)) && s[key/64]>>(key%64)&1 != 0 }

// scan keeps what some rows of a table give, from their first cell and the rest.
func scan[T any](table string, pick func(key int64, rest []byte) (T, bool)) []T {
	return slices.Concat(overLines(load(filepath.Join(*input, table)), func(lines []byte) (picked []T) {
		for len(lines) > 0 {
			key, rest := integer(lines)
			if value, keep := pick(key, rest); keep {
				picked = append(picked, value)
			}
			lines = after(rest, '\n')
		}
		return picked
	})...)
}

func queryOrders() {
	const date = "1995-03-15"
	type order struct {
		key, priority int64
		date          []byte
		revenue       float64
	}
	buyers := newKeySet(scan("customer.tbl", func(key int64, rest []byte) (int64, bool) {
		return key, bytes.HasPrefix(skipCells(rest, 5), []byte("BUILDING|"))
	}))
	orders := map[int64]*order{}
	for _, o := range scan("orders.tbl", func(key int64, rest []byte) (o order, keep bool) {
		if buyer, rest := integer(rest); buyers.has(buyer) {
			rest = skipCells(rest, 2)
			priority, _ := integer(skipCells(rest, 3))
			return order{key: key, priority: priority, date: rest[:len(date)]}, string(rest[:len(date)]) < date
		}
		return o, false
	}) {
		orders[o.key] = &o
	}
	open := newKeySet(slices.Collect(maps.Keys(orders)))
	for _, item := range scan("lineitem.tbl", func(key int64, rest []byte) (item order, keep bool) {
		if !open.has(key) {
			return item, false
		}
		price, rest := decimal(skipCells(rest, 4))
		discount, rest := decimal(rest)
		return order{key: key, revenue: price * (1 - discount)}, string(skipCells(rest, 3)[:len(date)]) > date
	}) {
		orders[item.key].revenue += item.revenue
	}
	best := slices.DeleteFunc(slices.Collect(maps.Values(orders)), func(o *order) bool { return o.revenue == 0 })
	slices.SortFunc(best, func(a, b *order) int { return cmp.Compare(b.revenue, a.revenue) })
	writePart(0, "l_orderkey,revenue,o_orderdate,o_shippriority\n", func(w *bufio.Writer) {
		for _, o := range best[:min(10, len(best))] {
			fmt.Fprintf(w, "%d,%v,%s,%d\n", o.key, o.revenue, o.date, o.priority)
		}
	})
}
