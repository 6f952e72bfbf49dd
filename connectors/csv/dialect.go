package csv

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/sluice-engine/sluice/internal/cell"
)

// A dialect is what holds for all of one file. It travels as a part's State, and
// so is stored in checkpoints.
type dialect struct {
	Separator syntax         `json:"separator"`
	Mark      decimalMark    `json:"mark"`
	Order     cell.DateOrder `json:"order,omitempty"`
	// CRLF says that line ends are Windows', inside quotes too.
	CRLF bool `json:"crlf,omitempty"`
	// Foreign says that the file is UTF-16.
	Foreign bool `json:"foreign,omitempty"`

	// Targets gives, for each cell of a row, the column that it fills, or ignored.
	Targets []int `json:"targets"`
	// Header is the header as it stands in the file, and Names are its cells.
	Header string   `json:"header,omitempty"`
	Names  []string `json:"names,omitempty"`
	// Unrecognised is where the first good row of a file with no header starts.
	// A row before it may have been meant as one.
	Unrecognised int64 `json:"unrecognised,omitempty"`

	// MidLine says that the part starts inside a line that was given up on.
	MidLine bool `json:"midLine,omitempty"`
}

const ignored = -1

func (d dialect) encode() []byte {
	state, _ := json.Marshal(d) // It holds nothing that can fail.
	return state
}

func decodeDialect(state []byte) (dialect, error) {
	var d dialect
	err := json.Unmarshal(state, &d)
	if err == nil && (d.Separator == "" || len(d.Targets) == 0) {
		err = errors.New("it has no columns")
	}
	if err != nil {
		return d, fmt.Errorf("the saved position is not one in a CSV file: %w", err)
	}
	return d, nil
}

// inOrder returns the targets of n cells that fill the first n columns.
func inOrder(n int) []int {
	targets := make([]int, n)
	for i := range targets {
		targets[i] = i
	}
	return targets
}

// setHeader makes row the header. Unnamed cells at its end are no columns.
func (d *dialect) setHeader(row headRow) {
	d.Header, d.Names = row.text, row.names()
}
