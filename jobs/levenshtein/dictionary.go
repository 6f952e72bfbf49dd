package levenshtein

import (
	"fmt"
	"math"
	"sync"

	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
	"github.com/sluice-engine/sluice/text"
)

// A dictionary is broadcast to all subtasks, and indexed by the first in each process.
type dictionary struct {
	path string
	set  *op.BroadcastSet[string]

	mutex sync.Mutex
	words []string
	index *text.Dictionary
}

func (j *job) readDictionary(env *dataflow.Env) *dictionary {
	// One reader of one split keeps the order of the lines, which settles ties.
	options := []dataflow.Option{
		dataflow.Parallelism(1), files.SplitSize(math.MaxInt64), dataflow.Name("Read dictionary"),
		files.Encoding(j.flags.Lookup("encoding").Value.String()),
	}
	if j.flags.Lookup("skip-malformed").Value.String() == "true" {
		options = append(options, dataflow.SkipMalformed())
	}
	words := files.Read(env, j.dictionary, wordLines, options...)
	return &dictionary{path: j.dictionary, set: op.NewBroadcastSet(words)}
}

// open returns the distinct words, in the order of their first lines, and their index.
func (d *dictionary) open(s *dataflow.Subtask) ([]string, *text.Dictionary, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.index == nil {
		words, err := d.set.Records(s)
		if err != nil {
			return nil, nil, err
		}
		if len(words) == 0 {
			return nil, nil, dataflow.Permanent(fmt.Errorf("the dictionary %s has no words", d.path))
		}
		d.words = distinct(words)
		d.index = text.NewDictionary(d.words)
	}
	return d.words, d.index, nil
}

func distinct(words []string) []string {
	kept, seen := words[:0], make(map[string]bool, len(words))
	for _, word := range words {
		if !seen[word] {
			kept, seen[word] = append(kept, word), true
		}
	}
	return kept
}
