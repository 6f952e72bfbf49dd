package wordcount

import (
	"bufio"
	"fmt"
	"io"
	"math/bits"
	"math/rand/v2"
	"strings"
	"unicode"
	"unicode/utf8"
)

const vocabularySize = 430_000

// Generate writes rows lines of made-up prose, 10 to 12 words each, drawn by
// Zipf's law from a vocabulary of 430,000. It uses integer arithmetic alone, so
// a seed gives the same bytes on every architecture.
func Generate(w io.Writer, rows int64, seed uint64) error {
	if rows < 0 {
		return fmt.Errorf("cannot generate %d rows", rows)
	}
	random := rand.New(rand.NewPCG(seed, 0))
	vocabulary := inventVocabulary(random)
	out := bufio.NewWriterSize(w, 1<<16)
	var line []byte
	startsSentence := true
	for range rows {
		line = line[:0]
		for range 10 + random.IntN(3) {
			word := vocabulary[zipfRank(random)-1]
			if startsSentence {
				initial, size := utf8.DecodeRuneInString(word)
				line, word = utf8.AppendRune(line, unicode.ToUpper(initial)), word[size:]
			}
			var mark string
			mark, startsSentence = punctuation(random)
			line = append(append(append(line, word...), mark...), ' ')
		}
		line[len(line)-1] = '\n'
		if _, err := out.Write(line); err != nil {
			return err
		}
	}
	return out.Flush()
}

// zipfRank draws a rank from 1 to vocabularySize with probability proportional
// to 1/rank. A rank proposed evenly within a random octave has probability
// proportional to 1/octave, and is kept with probability octave/rank.
func zipfRank(random *rand.Rand) int {
	for {
		octave := 1 << random.IntN(bits.Len(vocabularySize))
		rank := octave + random.IntN(octave)
		if rank <= vocabularySize && random.IntN(rank) < octave {
			return rank
		}
	}
}

// punctuation draws what follows a word, which is mostly nothing.
func punctuation(random *rand.Rand) (mark string, endsSentence bool) {
	switch perMille := random.IntN(1000); {
	case perMille < 870:
		return "", false
	case perMille < 935:
		return ",", false
	case perMille < 939:
		return ";", false
	case perMille < 941:
		return " —", false
	case perMille < 994:
		return ".", true
	case perMille < 998:
		return "?", true
	default:
		return "!", true
	}
}

// A script spells words as consonants and vowels in turn. Its letters are in
// NFC and survive capitalising and lower-casing, so distinct words stay distinct.
type script struct{ consonants, vowels []rune }

var (
	latin    = script{[]rune("bcddfghhjkllmnnpqrrssttvwxz"), []rune("aaeeeiioouy")}
	accented = script{[]rune("bcçdfglmnñprsštvž"), []rune("aáäåeéèiíoöøuü")}
	nonLatin = []script{
		{[]rune("бвгдзклмнпрстхчш"), []rune("аеиоуыя")},
		{[]rune("βγδθκλμνπρτφχ"), []rune("αεηιουωάέ")},
		{[]rune("कगचजतदनपबमरलवस"), []rune("\u093e\u093f\u0940\u0941\u0947\u094b")}, // vowels are marks
	}
)

// inventVocabulary returns distinct words, the most frequent first.
func inventVocabulary(random *rand.Rand) []string {
	words := make([]string, 0, vocabularySize)
	taken := make(map[string]bool, vocabularySize)
	for len(words) < vocabularySize {
		if word := inventWord(random, len(words)+1); !taken[word] {
			taken[word] = true
			words = append(words, word)
		}
	}
	return words
}

// inventWord makes a word that is longer the rarer it is. Among all but the
// commonest, three in a hundred are accented and one is not Latin.
func inventWord(random *rand.Rand, rank int) string {
	// The length does not depend on the seed, so neither does the size of the text.
	letters := 1 + (bits.Len(uint(rank))*46+rank*97%261)/100
	alphabet, vowelNext := latin, random.IntN(4) == 0
	if rank > 200 {
		switch random.IntN(100) {
		case 0:
			alphabet, vowelNext = nonLatin[random.IntN(len(nonLatin))], false
		case 1, 2, 3:
			alphabet = accented
		}
	}
	var word strings.Builder
	for range letters {
		choices := alphabet.consonants
		if vowelNext {
			choices = alphabet.vowels
		}
		word.WriteRune(choices[random.IntN(len(choices))])
		vowelNext = !vowelNext
	}
	return word.String()
}
