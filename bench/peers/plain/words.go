package main

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"log"
	"math/bits"
	"strconv"
)

const (
	everyByte = 0x0101010101010101
	highBits  = 0x80 * everyByte
)

// countWords folds the case of ASCII as it counts, and that of other letters once for each spelling.
func countWords() {
	parts := overLines(load(*input), func(lines []byte) *tally {
		t := newTally()
		t.countIn(lines)
		return t
	})
	all := parts[0]
	for _, part := range parts[1:] {
		for _, s := range part.slots {
			if s.count > 0 {
				all.add(s.word, s.count)
			}
		}
		for word, count := range part.long {
			all.addLong([]byte(word), *count)
		}
	}
	writePart(0, "word,count\n", func(w *bufio.Writer) {
		folded := map[string]int64{}
		for _, s := range all.slots {
			if s.count == 0 {
				continue
			}
			word := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(w.AvailableBuffer(), s.word.first), s.word.second)
			if word = bytes.TrimRight(word, "\x00"); (s.word.first|s.word.second)&highBits == 0 {
				writeRow(w, strconv.AppendInt(append(word, ','), s.count, 10))
			} else {
				folded[string(bytes.ToLower(word))] += s.count
			}
		}
		for word, count := range all.long {
			folded[string(bytes.ToLower([]byte(word)))] += *count
		}
		delete(folded, "—") // the only punctuation outside ASCII
		for word, count := range folded {
			writeRow(w, strconv.AppendInt(append(append(w.AvailableBuffer(), word...), ','), count, 10))
		}
	})
}

// countIn finds the words of a stretch before it looks any up, so that the lookups' cache misses overlap.
func (t *tally) countIn(text []byte) {
	const stretch = 2048
	var edges [stretch + 1]int
	var words [stretch / 2]shortWord
	for len(text) > 0 {
		size := len(text)
		if size > stretch {
			size = bytes.LastIndexAny(text[:stretch], " \n") + 1
		}
		if size == 0 {
			log.Fatalf("the input has %d bytes without a blank", stretch)
		}
		var padded [stretch + 64]byte
		copy(padded[:], text[:size])
		text = text[size:]
		found, carry := 0, uint64(0)
		for at := 0; at <= size; at += 64 {
			inWord := wordBits((*[64]byte)(padded[at:]))
			for changes := inWord ^ (inWord<<1 | carry); changes != 0; changes &= changes - 1 {
				edges[found], found = at+bits.TrailingZeros64(changes), found+1
			}
			carry = inWord >> 63
		}
		short := words[:0]
		for i := 0; i < found; i += 2 {
			if word := padded[edges[i]:edges[i+1]]; len(word) <= 16 {
				short = append(short, shortWordOf(word))
			} else {
				t.addLong(word, 1)
			}
		}
		t.addEach(short)
	}
}

// wordBits has a bit for each byte that is a letter, a digit or outside ASCII. It tests eight at a time.
func wordBits(block *[64]byte) (set uint64) {
	within := func(seven, first, last uint64) uint64 {
		return (seven + (0x80-first)*everyByte) &^ (seven + (0x7f-last)*everyByte)
	}
	for at := 0; at < len(block); at += 8 {
		eight := binary.LittleEndian.Uint64(block[at:])
		seven := eight &^ highBits
		marks := (eight | within(seven|0x20*everyByte, 'a', 'z') | within(seven, '0', '9')) & highBits
		set = set>>8 | marks*0x0002040810204081&(0xff<<56) // the product has the marks in its top byte
	}
	return set
}

// shortWord is up to 16 bytes, with ASCII in lower case and zeros behind.
type shortWord struct{ first, second uint64 }

// keptBytes has a mask for each length.
var keptBytes = func() (masks [17]shortWord) {
	for length := range masks {
		masks[length] = shortWord{1<<(8*length) - 1, 1<<(8*max(0, length-8)) - 1}
	}
	return masks
}()

// shortWordOf reads 16 bytes, which must be within the word's capacity.
func shortWordOf(word []byte) shortWord {
	first, second, kept := binary.LittleEndian.Uint64(word[:8]), binary.LittleEndian.Uint64(word[8:16]), keptBytes[len(word)]
	return shortWord{(first | ^first&highBits>>2) & kept.first, (second | ^second&highBits>>2) & kept.second}
}

// tally counts short words in an open-addressed table, where a lookup touches nothing but the slot.
type tally struct {
	slots []wordSlot
	used  int
	long  map[string]*int64
	// touched keeps the compiler from dropping the reads that fetch slots ahead.
	touched int64
}

type wordSlot struct {
	word  shortWord
	count int64
}

func newTally() *tally { return &tally{slots: make([]wordSlot, 1<<16), long: map[string]*int64{}} }

func (t *tally) home(word shortWord) int {
	high, low := bits.Mul64(word.first^0x9e3779b97f4a7c15, word.second^0xc2b2ae3d27d4eb4f)
	return int(high^low) & (len(t.slots) - 1)
}

func (t *tally) addEach(words []shortWord) {
	touched := int64(0)
	for _, word := range words {
		touched += t.slots[t.home(word)].count
	}
	t.touched = touched
	for _, word := range words {
		if s := &t.slots[t.home(word)]; s.word == word {
			s.count++
		} else {
			t.add(word, 1)
		}
	}
}

func (t *tally) add(word shortWord, count int64) {
	at := t.home(word)
	for t.slots[at].word != word && t.slots[at].count > 0 {
		at = (at + 1) & (len(t.slots) - 1)
	}
	if t.slots[at].count == 0 {
		t.used++
	}
	t.slots[at] = wordSlot{word, t.slots[at].count + count}
	if 4*t.used > 3*len(t.slots) {
		old := t.slots
		t.slots, t.used = make([]wordSlot, 4*len(old)), 0
		clear(t.slots) // a new page that is read before it is written faults twice
		for _, s := range old {
			if s.count > 0 {
				t.add(s.word, s.count)
			}
		}
	}
}

func (t *tally) addLong(word []byte, count int64) {
	if known := t.long[string(word)]; known != nil {
		*known += count
	} else {
		t.long[string(word)] = new(count)
	}
}
