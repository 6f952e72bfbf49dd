package foreach

import (
	"fmt"
	"io"
	"math/rand/v2"
)

// maxSubjects keeps the files that are open at once within what any system allows.
const maxSubjects = 1000

// Generate writes a folder for each of rows subjects, with a file scan.txt of 10 to 1,000 numbers.
func Generate(create func(name string) (io.Writer, error), rows int64, seed uint64) error {
	if rows > maxSubjects {
		return fmt.Errorf("a row is a folder here, so give --rows up to %d", maxSubjects)
	}
	random := rand.New(rand.NewPCG(seed, 0))
	for subject := range rows {
		var numbers []byte
		for range 10 + random.IntN(991) {
			numbers = fmt.Appendln(numbers, random.IntN(4096))
		}
		w, err := create(fmt.Sprintf("subject-%04d/scan.txt", subject+1))
		if err == nil {
			_, err = w.Write(numbers)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
