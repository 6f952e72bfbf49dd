package tfidf

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
)

const (
	generatedWords = 11_635
	topicWords     = 200
	mostTopics     = 500
)

// A Generator makes up texts on topics. Half of a text's words come from the whole
// vocabulary and half from its topic's, both by Zipf's law. It uses integer arithmetic
// alone, so a seed gives the same bytes on every architecture.
type Generator struct {
	random    *rand.Rand
	documents int64
	topics    [][topicWords]int
	// harmonic[i] is the sum of 1/rank over the first i+1 ranks, in billionths.
	harmonic [generatedWords]int64
}

// NewGenerator has a topic for about every 20 documents, up to 500.
func NewGenerator(documents int64, seed uint64) *Generator {
	g := &Generator{random: rand.New(rand.NewPCG(seed, 0)), documents: documents}
	var sum int64
	for i := range g.harmonic {
		sum += 1e9 / int64(i+1)
		g.harmonic[i] = sum
	}
	g.topics = make([][topicWords]int, min(max(documents/20, 2), mostTopics))
	for t := range g.topics {
		for i := range topicWords {
			g.topics[t][i] = g.random.IntN(generatedWords)
		}
	}
	return g
}

// WriteDocuments writes JSON Lines with ids from 1, and texts of 40 to 160 words.
func (g *Generator) WriteDocuments(w io.Writer) error {
	return writeLines(w, g.documents, func(line []byte, i int64) []byte {
		line = fmt.Appendf(line, `{"id":%d,"text":"`, i+1)
		return append(g.appendText(line, 40+g.random.IntN(121)), `"}`...)
	})
}

// WriteQueries writes lines of 2 to 8 words.
func (g *Generator) WriteQueries(w io.Writer, queries int64) error {
	return writeLines(w, queries, func(line []byte, _ int64) []byte { return g.appendText(line, 2+g.random.IntN(7)) })
}

func writeLines(w io.Writer, rows int64, appendLine func(line []byte, i int64) []byte) error {
	if rows < 0 {
		return fmt.Errorf("cannot generate %d rows", rows)
	}
	out := bufio.NewWriterSize(w, 1<<16)
	var line []byte
	for i := range rows {
		line = append(appendLine(line[:0], i), '\n')
		if _, err := out.Write(line); err != nil {
			return err
		}
	}
	return out.Flush()
}

func (g *Generator) appendText(line []byte, words int) []byte {
	topic := &g.topics[g.random.IntN(len(g.topics))]
	for i := range words {
		if i%2 == 0 {
			line = appendWord(line, topic[g.zipf(topicWords)])
		} else {
			line = appendWord(line, g.zipf(generatedWords))
		}
		line = append(line, ' ')
	}
	return line[:len(line)-1]
}

// zipf draws i below n with a probability proportional to 1/(i+1).
func (g *Generator) zipf(n int) int {
	i, _ := slices.BinarySearch(g.harmonic[:n], 1+g.random.Int64N(g.harmonic[n-1]))
	return i
}

// appendWord spells a number with a syllable for each digit, so common words are short.
func appendWord(line []byte, word int) []byte {
	const consonants = "bdfghklmnprstvz"
	vowels := [...]string{"a", "e", "i", "o", "u", "é"}
	for ; word >= 0; word = word/(len(consonants)*len(vowels)) - 1 {
		line = append(append(line, consonants[word%len(consonants)]), vowels[word/len(consonants)%len(vowels)]...)
	}
	return line
}
