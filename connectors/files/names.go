package files

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/sluice-engine/sluice/dataflow"
)

const successName = "_SUCCESS"

var (
	partPattern    = regexp.MustCompile(`^part-\d{5,}-(\d{5,})-\d{9,}-([^.]*)`)
	receiptPattern = regexp.MustCompile(`^\.committed-([^.]*)-(\d+)$`)
	// anyPartPattern also matches the part files of Spark and Hadoop.
	anyPartPattern = regexp.MustCompile(`^part-([mr]-)?\d`)
)

// partName sorts by subtask and then in order of writing. Writers count their
// files from 1; 0 is the one part of an output with no records.
func partName(run dataflow.RunID, subtask int, sequence int64, extension string) string {
	return fmt.Sprintf("part-%05d-%05d-%09d-%s%s", subtask, run.Epoch, sequence, run.Job, extension)
}

// writerOf returns the run that wrote the part file of that name.
func writerOf(name string) (run dataflow.RunID, ok bool) {
	match := partPattern.FindStringSubmatch(name)
	if match == nil {
		return run, false
	}
	epoch, err := strconv.ParseInt(match[1], 10, 64)
	return dataflow.RunID{Job: match[2], Epoch: epoch}, err == nil
}

func receiptName(job string, serial int64) string {
	return fmt.Sprintf(".committed-%s-%d", job, serial)
}

func parseReceiptName(name string) (job string, serial int64, ok bool) {
	match := receiptPattern.FindStringSubmatch(name)
	if match == nil {
		return "", 0, false
	}
	serial, err := strconv.ParseInt(match[2], 10, 64)
	return match[1], serial, err == nil
}
