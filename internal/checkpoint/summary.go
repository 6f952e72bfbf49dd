package checkpoint

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/sluice-engine/sluice/internal/codec"
	"github.com/sluice-engine/sluice/internal/eventtime"
)

// Summary is what a checkpoint holds, for people and scripts.
type Summary struct {
	Path      string            `json:"path"`
	Job       string            `json:"job"`
	Version   int               `json:"format_version"`
	Taken     time.Time         `json:"taken"`
	Epoch     int64             `json:"epoch"`
	Savepoint bool              `json:"savepoint"`
	Finished  bool              `json:"finished"`
	Operators []OperatorSummary `json:"operators"`
}

// OperatorSummary is one operator's part of a Summary.
type OperatorSummary struct {
	ID          string         `json:"id"`
	Name        string         `json:"name"`
	Parameters  string         `json:"parameters,omitempty"`
	Parallelism int            `json:"parallelism"`
	Watermark   time.Time      `json:"watermark,omitzero"`
	Bytes       int64          `json:"bytes"`
	Inputs      int            `json:"inputs,omitempty"`
	Splits      []string       `json:"unfinished_splits,omitempty"`
	Prepared    int            `json:"prepared_output,omitempty"`
	States      []StateSummary `json:"states,omitempty"`
}

// StateSummary is one named state of an operator.
type StateSummary struct {
	Name    string `json:"name"`
	Key     string `json:"key"`
	Value   string `json:"value"`
	Entries int64  `json:"entries"`
}

// Entries counts the entries of one of the operator's tables.
func (o *Operator) Entries(table string) (n int64) {
	for _, subtask := range o.Subtasks {
		n += subtask.Entries[table]
	}
	return n
}

// Watermark is the lowest of the operator's subtasks.
func (o *Operator) Watermark() int64 {
	lowest := int64(eventtime.End)
	for _, subtask := range o.Subtasks {
		lowest = min(lowest, subtask.Watermark)
	}
	return lowest
}

// Summary describes the checkpoint.
func (s *Stored) Summary() Summary {
	summary := Summary{Path: s.Path(), Job: s.Job, Version: formatVersion, Taken: s.Time, Epoch: s.Epoch, Savepoint: s.Savepoint, Finished: s.Checkpoint.Last}
	for _, operator := range s.Checkpoint.Operators {
		o := OperatorSummary{
			ID: operator.ID, Name: operator.Name, Parameters: operator.Parameters, Parallelism: len(operator.Subtasks),
			Inputs: len(operator.Inputs), Prepared: len(operator.Prepared),
		}
		if at := time.UnixMilli(operator.Watermark()).UTC(); at.Year() > 0 && at.Year() < 10000 {
			o.Watermark = at
		}
		for _, subtask := range operator.Subtasks {
			for _, file := range subtask.Files {
				o.Bytes += file.Size
			}
			for _, split := range subtask.Splits {
				o.Splits = append(o.Splits, split.ID)
			}
		}
		for _, table := range operator.Tables {
			if table.Key == "" {
				continue
			}
			var schema *codec.Schema
			if json.Unmarshal(table.Value, &schema) != nil {
				schema = nil // the state is listed all the same
			}
			o.States = append(o.States, StateSummary{table.Name, table.Key, spell(schema), operator.Entries(table.Name)})
		}
		summary.Operators = append(summary.Operators, o)
	}
	return summary
}

// spell writes a schema much as Go writes a type.
func spell(s *codec.Schema) string {
	switch {
	case s == nil:
		return "?"
	case s.Kind == "struct":
		var fields []string
		for _, field := range s.Fields {
			fields = append(fields, field.Name+" "+spell(field.Type))
		}
		return "{" + strings.Join(fields, "; ") + "}"
	case s.Kind == "map":
		return "map[" + spell(s.Key) + "]" + spell(s.Elem)
	case s.Elem != nil:
		return map[string]string{"array": fmt.Sprintf("[%d]", s.Len), "slice": "[]", "pointer": "*"}[s.Kind] + spell(s.Elem)
	}
	return strings.TrimSpace(s.Kind + " " + s.Name)
}

// Text lays the summary out for a person.
func (s Summary) Text() string {
	const splitsShown = 5
	var b strings.Builder
	kind := "checkpoint"
	if s.Savepoint {
		kind = "savepoint"
	} else if s.Finished {
		kind = "last checkpoint"
	}
	fmt.Fprintf(&b, "%s of %q, taken %s\n%s, format version %d, whole\n", kind, s.Job, s.Taken.Format(time.RFC3339), s.Path, s.Version)
	for _, o := range s.Operators {
		fmt.Fprintf(&b, "\n%s: %s, parallelism %d\n", o.ID, o.Name, o.Parallelism)
		line := func(shown bool, format string, args ...any) {
			if shown {
				fmt.Fprintf(&b, "  "+format+"\n", args...)
			}
		}
		line(o.Parameters != "", "%s", o.Parameters)
		line(!o.Watermark.IsZero(), "watermark %s", o.Watermark.Format(time.RFC3339Nano))
		line(o.Inputs > 0, "%s taken, %s unfinished", english.Plural(o.Inputs, "input", ""), english.Plural(len(o.Splits), "split", ""))
		for i, split := range o.Splits {
			line(i < splitsShown, "  %q", split)
		}
		line(o.Prepared > 0, "%s of output to commit", english.Plural(o.Prepared, "piece", ""))
		line(o.Bytes > 0, "%s of state files", humanize.IBytes(uint64(o.Bytes)))
		for _, state := range o.States {
			line(true, "state %q: %s entries, %s -> %s", state.Name, humanize.Comma(state.Entries), state.Key, state.Value)
		}
	}
	return b.String()
}
