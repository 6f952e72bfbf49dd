package main

import (
	"bufio"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

const accounts = 10_000

var (
	ledgerRows   = flag.Int64("rows", 0, "for the job ledger: how many numbers, a multiple of 10,000")
	ledgerOutput = flag.String("output", "", "for the job ledger: its folder")
)

// ledgerJob writes each number with how many of its account's had been counted, which shows any that is lost or repeated, in state or in output.
func ledgerJob() error {
	type entry struct{ Number, Nth int64 }
	dataflow.Main(func(env *dataflow.Env) error {
		all, seen := values.Generate(env, *ledgerRows, func(i int64) int64 { return i }), op.NewValueState[int64]("seen")
		files.Write(op.Process(op.KeyBy(all, func(n int64) int64 { return n % accounts }), op.Processor[int64, int64, entry]{
			OnRecord: func(c *op.Context[int64, entry], n int64) error {
				count := seen.Edit(c)
				*count++
				c.Emit(entry{n, *count})
				return nil
			},
		}, op.Uses(seen)), *ledgerOutput, csv.Of[entry]())
		return nil
	})
	return nil
}

func checkLedger(folder string, rows int64) error {
	var numbers, places []int64
	parts, _ := filepath.Glob(filepath.Join(folder, "part-*")) // the pattern is valid
	for _, part := range parts {
		file, err := os.Open(part)
		if err != nil {
			return err
		}
		lines := bufio.NewScanner(file)
		for lines.Scan(); lines.Scan(); {
			first, second, _ := strings.Cut(lines.Text(), ",")
			number, _ := strconv.ParseInt(first, 10, 64) // or it is 0 twice
			nth, _ := strconv.ParseInt(second, 10, 64)
			numbers, places = append(numbers, number), append(places, (nth-1)*accounts+number%accounts)
		}
		file.Close()
	}
	if err := checkEachOnce(numbers, int(rows)); err != nil {
		return fmt.Errorf("the output: %w", err)
	} else if err := checkEachOnce(places, int(rows)); err != nil {
		return fmt.Errorf("the counts: %w", err)
	}
	return nil
}
