package scantest

import (
	"errors"
	"strings"

	"github.com/sluice-engine/sluice/connectors/format"
)

// Write returns a file of records.
func Write[T any](output format.Output[T], records ...T) (string, error) {
	var file strings.Builder
	w, err := output.Create(&file)
	if err != nil {
		return "", err
	}
	err = errors.Join(w.Write(nil), w.Write(records), w.Close())
	return file.String(), err
}
