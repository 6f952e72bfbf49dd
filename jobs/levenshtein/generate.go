package levenshtein

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
)

// The reference size, whose proportions every other size keeps.
const referenceWords, referenceLookups = 159_624, 10_000

// Generate writes two files, which it gets from create: dictionary.txt, with rows
// distinct made-up words, and words.txt, with a misspelling of one of them for
// about every 16. It uses integer arithmetic alone, so a seed gives the same bytes
// on every architecture.
func Generate(create func(name string) (io.Writer, error), rows int64, seed uint64) error {
	if rows < 0 {
		return fmt.Errorf("cannot generate %d rows", rows)
	}
	random := rand.New(rand.NewPCG(seed, 0))
	var words []string
	taken := map[string]bool{}
	err := writeLines(create, "dictionary.txt", rows, func() string {
		for {
			if word := inventWord(random); !taken[word] {
				taken[word], words = true, append(words, word)
				return word
			}
		}
	})
	if err != nil {
		return err
	}
	lookups := (rows*referenceLookups + referenceWords - 1) / referenceWords
	return writeLines(create, "words.txt", lookups, func() string { return misspell(random, pick(random, words)) })
}

func writeLines(create func(string) (io.Writer, error), name string, count int64, next func() string) error {
	w, err := create(name)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(w, 1<<16)
	for range count {
		if _, err := out.WriteString(next() + "\n"); err != nil {
			return err
		}
	}
	return out.Flush()
}

func pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

// A script's letters are in NFC in any order. The commoner ones are repeated.
type script struct{ consonants, codas, vowels []rune }

var (
	plain    = script{[]rune("bbcccdddffgghhjkllllmmmnnnpppqrrrrssssttttvwxz"), []rune("lmnnrrsst"), []rune("aaaaeeeeeiiiiooouuy")}
	accented = script{[]rune("bcçdfglmnñprsštvž"), []rune("lnrsß"), []rune("aaáäåeeéèiíooöøuü")}
	nonLatin = []script{
		{[]rune("бвгдзклмнпрстхчш"), []rune("лнрс"), []rune("аеиоуыя")},
		{[]rune("βγδθκλμνπρστφχ"), []rune("λνρ"), []rune("αεηιουωάέ")},
	}
)

// inventWord makes a word of 2 to 28 letters, most often 8 or 9. Two in a hundred
// are accented, and one is not Latin.
func inventWord(random *rand.Rand) string {
	length := 2 + random.IntN(5) + random.IntN(5) + random.IntN(6)
	if random.IntN(5) == 0 {
		length += random.IntN(4) + random.IntN(1+random.IntN(11))
	}
	letters := plain
	switch random.IntN(100) {
	case 0:
		letters = pick(random, nonLatin)
	case 1, 2:
		letters = accented
	}
	var word []rune
	for len(word) < length {
		if len(word) > 0 || random.IntN(5) > 0 {
			word = append(word, pick(random, letters.consonants))
		}
		word = append(word, pick(random, letters.vowels))
		if random.IntN(3) == 0 {
			word = append(word, pick(random, letters.codas))
		}
	}
	return string(word[:length])
}

// misspell makes one to three slips: a letter added, replaced, left out, or
// swapped with the next.
func misspell(random *rand.Rand, correct string) string {
	word := []rune(correct)
	for range pick(random, []int{1, 1, 1, 1, 1, 1, 2, 2, 2, 3}) {
		at, letter := random.IntN(len(word)), 'a'+random.Int32N(26)
		switch slip := random.IntN(7); {
		case slip < 2:
			word = slices.Insert(word, at+slip, letter)
		case slip < 4 && len(word) > 1:
			word = slices.Delete(word, at, at+1)
		case slip == 4 && at+1 < len(word):
			word[at], word[at+1] = word[at+1], word[at]
		default:
			word[at] = letter
		}
	}
	return string(word)
}
