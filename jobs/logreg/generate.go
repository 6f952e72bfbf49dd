package logreg

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
)

const (
	// Generated numbers are counted in millionths.
	one = 1_000_000

	measures   = 22 // such as age, days in hospital and medications
	categories = 6  // such as the kind of admission, each as an indicator for each of its levels
	levels     = 5
	conditions = 30 // diagnoses and drugs
	features   = measures + categories*levels + conditions
)

// Generate writes a header and then rows patients, each as 82 features and whether
// the patient was readmitted: 22 correlated numbers with a mean of 0 and a
// deviation of 1, then 60 indicators of 0 or 1. The label follows a noisy linear
// rule that is the same for every seed, so one seed's rows can test another's
// model. It draws and sums only integers, so a seed gives the same bytes on every
// architecture.
func Generate(w io.Writer, rows int64, seed uint64) error {
	if rows < 0 {
		return fmt.Errorf("cannot generate %d rows", rows)
	}
	out := bufio.NewWriterSize(w, 1<<16)
	for feature := range features {
		fmt.Fprintf(out, "x%d,", feature+1)
	}
	fmt.Fprintln(out, "readmitted")
	random := rand.New(rand.NewPCG(seed, 0))
	var line []byte
	for range rows {
		line = line[:0]
		risk := bell(random)*3/2 - one/2
		for i, x := range patient(random) {
			risk += x * int64(i*7%11-5) / 16
			if i < measures {
				line = append(strconv.AppendFloat(line, float64(x)/one, 'f', 6, 64), ',')
			} else {
				line = append(line, '0'+byte(x/one), ',')
			}
		}
		line = append(line, '0'+byte(indicator(risk > 0)/one), '\n')
		if _, err := out.Write(line); err != nil {
			return err
		}
	}
	return out.Flush()
}

func patient(random *rand.Rand) (x [features]int64) {
	frailty := bell(random)
	for i := range measures {
		x[i] = (5*frailty + 12*bell(random)) / 13 // 5² + 12² = 13²
	}
	for category := range categories {
		level := min(random.IntN(levels), random.IntN(levels))
		x[measures+category*levels+level] = one
	}
	for i := range int64(conditions) {
		x[features-conditions+i] = indicator(random.Int64N(3+i) == 0)
	}
	return x
}

// bell has a deviation of 1, as the sum of three uniform draws within ±1.
func bell(random *rand.Rand) (sum int64) {
	for range 3 {
		sum += random.Int64N(2*one+1) - one
	}
	return sum
}

func indicator(set bool) int64 {
	if set {
		return one
	}
	return 0
}
