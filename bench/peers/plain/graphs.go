package main

import (
	"bufio"
	"bytes"
	"slices"
	"strconv"
)

type edge struct{ source, target int32 }

// readEdges has each core's, and which vertices there are. Their ids are small enough to index arrays.
func readEdges() (parts [][]edge, present []bool) {
	parts = overLines(load(*input), func(lines []byte) []edge {
		edges := make([]edge, bytes.Count(lines, []byte("\n")))
		for i := range edges {
			source, rest := integer(lines)
			target, rest := integer(rest)
			edges[i], lines = edge{int32(source), int32(target)}, rest
		}
		return edges
	})
	for _, edges := range parts {
		for _, e := range edges {
			if lacking := int(max(e.source, e.target)) + 1 - len(present); lacking > 0 {
				present = append(present, make([]bool, lacking)...)
			}
			present[e.source], present[e.target] = true, true
		}
	}
	return parts, present
}

func writeVertices(header string, present []bool, valueOf func(vertex int) float64) {
	writePart(0, header, func(w *bufio.Writer) {
		for vertex, is := range present {
			if is {
				writeRow(w, strconv.AppendInt(w.AvailableBuffer(), int64(vertex), 10), valueOf(vertex))
			}
		}
	})
}

func rank() {
	const damping = 0.85
	parts, present := readEdges()
	vertices := float64(len(slices.DeleteFunc(slices.Clone(present), func(is bool) bool { return !is })))
	degrees := sumOf(onEachCore(func(core int) []float64 {
		degrees := make([]float64, len(present))
		for _, e := range parts[core] {
			degrees[e.source]++
		}
		return degrees
	}))
	ranks, shares := slices.Repeat([]float64{1 / vertices}, len(present)), make([]float64, len(present))
	for range *iterations {
		rest := 1.0
		for vertex, degree := range degrees {
			if degree > 0 {
				shares[vertex], rest = damping*ranks[vertex]/degree, rest-damping*ranks[vertex]
			}
		}
		ranks = sumOf(onEachCore(func(core int) []float64 {
			passed := make([]float64, len(present))
			for _, e := range parts[core] {
				passed[e.target] += shares[e.source]
			}
			return passed
		}))
		for vertex := range ranks {
			ranks[vertex] += rest / vertices
		}
	}
	writeVertices("vertex,rank\n", present, func(vertex int) float64 { return ranks[vertex] })
}

// connect spreads the least label, as the engines do. A union-find would be quicker still.
func connect() {
	parts, present := readEdges()
	labels := make([]int32, len(present))
	for vertex := range labels {
		labels[vertex] = int32(vertex)
	}
	for changed := true; changed; {
		changed = false
		for _, offered := range onEachCore(func(core int) []int32 {
			own := slices.Clone(labels)
			for _, e := range parts[core] {
				least := min(own[e.source], own[e.target])
				own[e.source], own[e.target] = least, least
			}
			return own
		}) {
			for vertex, label := range offered {
				if label < labels[vertex] {
					labels[vertex], changed = label, true
				}
			}
		}
	}
	writeVertices("vertex,component\n", present, func(vertex int) float64 { return float64(labels[vertex]) })
}
