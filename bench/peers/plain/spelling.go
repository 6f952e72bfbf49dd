package main

import (
	"bufio"
	"fmt"
	"math"
	"math/bits"
	"strings"
	"unicode/utf8"
)

// lexicon has words of up to 64 letters, from an alphabet of up to 255.
type lexicon struct {
	alphabet [1 << 16]byte
	byLength [65]wordGroup
}

// wordGroup has each word's line, its letters, and a bit for each of those.
type wordGroup struct {
	lines   []int
	letters []byte
	sets    []uint64
}

func correct() {
	known, words := strings.Fields(string(load(*dictionary))), strings.Fields(string(load(*input)))
	l := newLexicon(known)
	onEachCore(func(core int) struct{} {
		return writePart(core, "word,nearest,distance\n", func(w *bufio.Writer) {
			for _, word := range shareOf(words, core) {
				line, edits := l.nearest([]rune(word))
				fmt.Fprintf(w, "%s,%s,%d\n", word, known[line], edits)
			}
		})
	})
}

func newLexicon(words []string) *lexicon {
	l, letters := new(lexicon), byte(0)
	for line, word := range words {
		group, set := &l.byLength[utf8.RuneCountInString(word)], uint64(0)
		for _, letter := range word {
			if l.alphabet[letter] == 0 {
				letters++
				l.alphabet[letter] = letters
			}
			group.letters, set = append(group.letters, l.alphabet[letter]), set|1<<(l.alphabet[letter]%64)
		}
		group.lines, group.sets = append(group.lines, line), append(group.sets, set)
	}
	return l
}

// nearest allows one more edit in each pass, since a low limit rules out most words by their length or their letters alone.
func (l *lexicon) nearest(word []rune) (line, edits int) {
	places, set := [256]uint64{}, uint64(0)
	for i, letter := range word {
		places[l.alphabet[letter]] |= 1 << i
		set |= 1 << (l.alphabet[letter] % 64)
	}
	for line = math.MaxInt; ; edits++ {
		for length := max(1, len(word)-edits); length <= min(64, len(word)+edits); length++ {
			g := &l.byLength[length]
			for i := nextWithin(g.sets, 0, set, edits); i < len(g.sets) && g.lines[i] < line; i = nextWithin(g.sets, i+1, set, edits) {
				if distance(&places, len(word), g.letters[i*length:][:length], edits) <= edits {
					line = g.lines[i]
				}
			}
		}
		if line < math.MaxInt {
			return line, edits
		}
	}
}

// nextWithin passes over the words that are surely beyond a limit: each letter that only one side has takes an edit.
func nextWithin(sets []uint64, from int, set uint64, limit int) int {
	for i, other := range sets[from:] {
		if max(bits.OnesCount64(set&^other), bits.OnesCount64(other&^set)) <= limit {
			return from + i
		}
	}
	return len(sets)
}

// distance is Myers's bit-parallel algorithm. It gives up once the matrix's last diagonal has passed a limit.
func distance(places *[256]uint64, length int, other []byte, limit int) int {
	up, down, row := ^uint64(0), uint64(0), length-len(other)
	score := max(row, -row)
	for _, letter := range other {
		match := places[letter] | down
		same := ((match & up) + up) ^ up | match
		if row >= 0 {
			if score += int(^same >> (row & 63) & 1); score > limit {
				break
			}
		}
		rises, falls := (down|^(same|up))<<1|1, (up&same)<<1
		up, down, row = falls|^(same|rises), rises&same, row+1
	}
	return score
}
