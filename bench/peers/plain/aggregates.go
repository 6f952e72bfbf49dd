package main

import (
	"bufio"
	"bytes"
	"maps"
	"slices"
	"strconv"
	"time"
)

func countWords() {
	type counted struct {
		names
		counts []int64
	}
	add := func(c *counted, word []byte, count int64) {
		if number := c.numberOf(word); number < len(c.counts) {
			c.counts[number] += count
		} else {
			c.counts = append(c.counts, count)
		}
	}
	var lower [256]byte // and 0 for what is in no word
	for b := range 256 {
		if b >= 'A' && b <= 'Z' {
			lower[b] = byte(b) + 'a' - 'A'
		} else if b >= 'a' && b <= 'z' || b >= '0' && b <= '9' || b >= 0x80 {
			lower[b] = byte(b)
		}
	}
	parts := overLines(load(*input), func(lines []byte) *counted {
		c, word, bits := new(counted), make([]byte, 0, 256), byte(0)
		for _, b := range lines {
			if b = lower[b]; b != 0 {
				word, bits = append(word, b), bits|b
			} else if len(word) > 0 {
				if bits >= 0x80 {
					word = append(word[:0], bytes.ToLower(word)...)
				}
				if string(word) != "—" { // the only punctuation outside ASCII
					add(c, word, 1)
				}
				word, bits = word[:0], 0
			}
		}
		return c
	})
	all, room := parts[0], make([]byte, 0, 256)
	for _, part := range parts[1:] {
		for number, word := range part.texts {
			add(all, append(room, word...), part.counts[number])
		}
	}
	writePart(0, "word,count\n", func(w *bufio.Writer) {
		for number, word := range all.texts {
			writeRow(w, strconv.AppendInt(append(append(w.AvailableBuffer(), word...), ','), all.counts[number], 10))
		}
	})
}

const window = 5 * 60 * 1000

type summary struct {
	start                   int64
	count, least, most, sum float64
}

func (s *summary) add(other summary) {
	s.count, s.least, s.most, s.sum = s.count+other.count, min(s.least, other.least), max(s.most, other.most), s.sum+other.sum
}

// place adds to a sensor's windows, which are in order. Most readings are for the last.
func place(windows []summary, s summary) []summary {
	at := len(windows)
	for at > 0 && windows[at-1].start > s.start {
		at--
	}
	if at == 0 || windows[at-1].start != s.start {
		return slices.Insert(windows, at, s)
	}
	windows[at-1].add(s)
	return windows
}

func summarise() {
	parts := overLines(after(load(*input), '\n'), func(lines []byte) map[string][]summary {
		var sensors names
		var windows [][]summary
		for len(lines) > 0 {
			comma := bytes.IndexByte(lines, ',')
			number := sensors.numberOf(lines[:comma])
			if number == len(windows) {
				windows = append(windows, nil)
			}
			at, rest := integer(lines[comma+1:])
			value, rest := decimal(rest)
			windows[number], lines = place(windows[number], summary{at - at%window, 1, value, value, value}), rest
		}
		bySensor := map[string][]summary{}
		for number, sensor := range sensors.texts {
			bySensor[sensor] = windows[number]
		}
		return bySensor
	})
	all := parts[0]
	for _, part := range parts[1:] {
		for sensor, windows := range part {
			merged := all[sensor]
			for _, s := range windows {
				merged = place(merged, s)
			}
			all[sensor] = merged
		}
	}
	sensors := slices.Collect(maps.Keys(all))
	onEachCore(func(core int) struct{} {
		return writePart(core, "sensor,window_start,window_end,count,min,max,sum,avg\n", func(w *bufio.Writer) {
			for _, sensor := range shareOf(sensors, core) {
				for _, s := range all[sensor] {
					row := append(w.AvailableBuffer(), sensor...)
					for _, at := range [2]int64{s.start, s.start + window} {
						row = time.UnixMilli(at).UTC().AppendFormat(append(row, ','), time.RFC3339)
					}
					writeRow(w, row, s.count, s.least, s.most, s.sum, s.sum/s.count)
				}
			}
		})
	})
}
