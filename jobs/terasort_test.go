package jobs_test

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/jobs/terasort"
)

func sortRecords(t *testing.T, rows int64, seed uint64) (records []string) {
	for text := generateText(t, terasort.Generate, rows, seed); text != ""; text = text[100:] {
		records = append(records, text[:100])
	}
	return records
}

// validation gives the arguments that check parts against input.
func validation(t *testing.T, input []string, parts ...[]string) []string {
	var texts []string
	for _, part := range parts {
		texts = append(texts, strings.Join(part, ""))
	}
	return []string{"--validate", "--input", file(t, strings.Join(input, "")), "--output", folder(t, texts...)}
}

func TestSortAgainstNaiveCode(t *testing.T) {
	forSeeds(t, func(t *testing.T, random *rand.Rand, ways []way) {
		records := sortRecords(t, oneOf[int64](random, 0, 1, 300), random.Uint64())
		input, want := file(t, strings.Join(records, "")), strings.Join(slices.Sorted(slices.Values(records)), "")
		for _, w := range ways {
			output := t.TempDir()
			if printed, _, err := w.try(t, terasort.Define, "--input", input); err != nil || printed != want {
				t.Fatalf("%+v printed %d bytes, in another order than the %d wanted: %v", w, len(printed), len(want), err)
			}
			if _, _, err := w.try(t, terasort.Define, "--input", input, "--output", output); err != nil {
				t.Fatal(err)
			}
			if _, _, err := plainly.try(t, terasort.Define, "--validate", "--input", input, "--output", output); err != nil {
				t.Fatalf("%+v: %v", w, err)
			}
		}
	})
}

func TestValidateAcceptsSortedRecords(t *testing.T) {
	forSeeds(t, func(t *testing.T, random *rand.Rand, ways []way) {
		input := sortRecords(t, 60, random.Uint64())
		keys := map[string]bool{}
		var checksum uint64
		for i := range input {
			input[i] = oneOf(random, input[i], input[i/2])[:10] + input[i][10:]
			keys[input[i][:10]] = true
			checksum += uint64(crc32.ChecksumIEEE([]byte(input[i])))
		}
		sorted, cut := slices.Sorted(slices.Values(input)), random.IntN(len(input))
		want := table{{"60", fmt.Sprint(60 - len(keys)), fmt.Sprintf("%x", checksum)}}
		for _, w := range ways {
			w.expect(t, want, terasort.Define, validation(t, input, sorted[:cut], nil, sorted[cut:])...)
		}
	})
	plainly.expect(t, table{{"0", "0", "0"}}, terasort.Define, validation(t, nil)...)
}

func TestValidateNamesTheFirstFault(t *testing.T) {
	input := sortRecords(t, 3000, 1)
	sorted := slices.Sorted(slices.Values(input))
	for _, at := range []int{1, 1024, 1500} {
		swapped := slices.Clone(sorted[100:])
		swapped[at-1], swapped[at] = swapped[at], swapped[at-1]
		swapped[2500] = sorted[0]
		expectError(t, fmt.Sprintf("1.txt: record %d has a lower key", at+1), terasort.Define, validation(t, input, sorted[:100], swapped)...)
	}
	expectError(t, "2.txt: record 1 has a lower key", terasort.Define, validation(t, input, sorted[100:], nil, sorted[:100])...)
	expectError(t, "the output has 2999 records, and the input has 3000", terasort.Define, validation(t, input, sorted[1:])...)
	expectError(t, "the output has 0 records", terasort.Define, validation(t, input)...)
	sorted[7] = sorted[7][:99] + "!"
	expectError(t, "the records have changed", terasort.Define, validation(t, input, sorted)...)
	expectError(t, "--validate needs --output", terasort.Define, "--validate", "--input", "-")
}
