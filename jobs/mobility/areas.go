package mobility

import (
	"encoding/csv"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

// areaList is the value of --areas.
type areaList []string

func (l *areaList) String() string { return strings.Join(*l, ",") }

// Set takes a row of CSV, so that a name with a comma can be quoted.
func (l *areaList) Set(text string) error {
	reader := csv.NewReader(strings.NewReader(strings.ReplaceAll(text, "\u00a0", " ")))
	reader.TrimLeadingSpace, reader.FieldsPerRecord = true, -1
	rows, err := reader.ReadAll()
	if err != nil {
		return err
	}
	names := slices.Concat(rows...)
	for _, name := range names {
		*l = append(*l, norm.NFC.String(strings.TrimSpace(name)))
	}
	if len(names) == 0 || slices.Contains(*l, "") {
		return errors.New("an area's name is empty")
	}
	return nil
}

// choose keeps the readings of the listed areas. It fails the job if an area has
// none, as a misspelt name would silently lower every total.
func (l areaList) choose(all dataflow.DataSet[reading]) dataflow.DataSet[reading] {
	listed := map[string]bool{}
	for _, area := range l {
		listed[area] = true
	}
	chosen := op.Filter(all, func(r reading) bool { return listed[r.Area] })
	found := op.Count(op.KeyBy(chosen, func(r reading) string { return r.Area }))
	// The check gives no readings. As part of the result, it ends before any row is written.
	check := op.MapPartition(found, func(_ *dataflow.Subtask, found iter.Seq[op.Pair[string, int64]], _ func(reading)) error {
		unknown := slices.Clone(l)
		for area := range found {
			unknown = slices.DeleteFunc(unknown, func(name string) bool { return name == area.Key })
		}
		if len(unknown) > 0 {
			return dataflow.Permanent(fmt.Errorf("--areas: the input has no readings of %s", strings.Trim(fmt.Sprintf("%q", unknown), "[]")))
		}
		return nil
	}, dataflow.Name("Check areas"), dataflow.Parallelism(1))
	return op.Union(chosen, check)
}
