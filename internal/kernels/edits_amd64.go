package kernels

func findStripAVX2(p *Patterns, text []Symbol, from, to, limit int) (at int, scores strip) {
	at = searchStrips(p.table, p.stride, p.lane, text, from, to, p.places(), p.laneOnes()*uint64(limit+1), &scores)
	return at, scores
}

// searchStrips stops at the first strip with a score below its lane of tooFar.
//
//go:noescape
func searchStrips(table []uint64, stride, lane int, text []Symbol, from, to int, places, tooFar uint64, scores *strip) (at int)
