package main

import (
	"bufio"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"
)

// correct is for words of up to 64 letters, from an alphabet of up to 256. It tries the nearest lengths first, until their difference rules out the rest.
func correct() {
	known, words := strings.Fields(string(load(*dictionary))), strings.Fields(string(load(*input)))
	var alphabet [1 << 16]byte
	var byLength [65][]int
	var packed [65][]byte
	letters := byte(0)
	for line, word := range known {
		length := utf8.RuneCountInString(word)
		byLength[length] = append(byLength[length], line)
		for _, letter := range word {
			if alphabet[letter] == 0 {
				letters++
				alphabet[letter] = letters
			}
			packed[length] = append(packed[length], alphabet[letter])
		}
	}
	onEachCore(func(core int) struct{} {
		return writePart(core, "word,nearest,distance\n", func(w *bufio.Writer) {
			for _, text := range shareOf(words, core) {
				word, places := []rune(text), [256]uint64{}
				for i, letter := range word {
					places[alphabet[letter]] |= 1 << i
				}
				best, nearest := math.MaxInt, 0
				for step := 0; (step+1)/2 <= min(best, 64); step++ {
					length := len(word) + (step+1)/2*(1-step%2*2)
					for i := 0; length > 0 && length <= 64 && i < len(byLength[length]); i++ {
						line := byLength[length][i]
						if (step+1)/2 == best && line > nearest {
							break
						} else if d := distance(&places, len(word), packed[length][i*length:][:length], best); d < best || d == best && line < nearest {
							best, nearest = d, line
						}
					}
				}
				fmt.Fprintf(w, "%s,%s,%d\n", text, known[nearest], best)
			}
		})
	})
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
