package main

import (
	"bufio"
	"bytes"
	"maps"
	"slices"
	"time"
)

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
