package csv

import "strings"

// A quoting follows the quotes of a file, to tell where its rows end. It agrees
// with syntax.split on every row, malformed ones too. Text may come in pieces
// that are cut between characters. The zero quoting is at the start of a row.
type quoting struct {
	inside  bool // of quotes
	closed  bool // by the last byte, so that a quote now is a doubled one
	midCell bool // so that a quote now is text
}

// advance follows text[pos:], and returns where it last opened a cell, or -1.
// It jumps from quote to quote.
func (q *quoting) advance(s syntax, text string, pos int) (opened int) {
	for opened = -1; pos < len(text); {
		quote := nextQuote(text, pos)
		if !q.inside && quote > pos {
			q.closed = false
			if before := s.trimRight(text[pos:quote]); before != "" {
				last := before[len(before)-1]
				q.midCell = !isLineEnd(last) && !s.separates(last) && !strings.HasSuffix(before, string(s))
			}
		}
		switch pos = quote + 1; {
		case quote == len(text):
		case q.inside:
			*q = quoting{closed: true, midCell: true}
		case q.closed:
			*q = quoting{inside: true}
		case !q.midCell:
			*q, opened = quoting{inside: true}, quote
		}
	}
	return opened
}

// nextQuote returns the position of the first quote from pos, or len(text). Where
// every cell is quoted, half of them are too near to be worth a search.
func nextQuote(text string, pos int) int {
	for near := min(pos+2, len(text)); pos < near; pos++ {
		if text[pos] == '"' {
			return pos
		}
	}
	if i := strings.IndexByte(text[pos:], '"'); i >= 0 {
		return pos + i
	}
	return len(text)
}

// rowEnd follows text from pos to the CR or LF that ends the row, and returns
// its position or len(text), and where it last opened a cell or -1.
func (q *quoting) rowEnd(s syntax, text string, pos int) (end, opened int) {
	for opened = -1; ; pos = end {
		if q.inside {
			pos = nextQuote(text, pos)
		}
		end = lineEnd(text, pos)
		opened = max(opened, q.advance(s, text[:end], pos))
		if !q.inside || end == len(text) {
			return end, opened
		}
	}
}
