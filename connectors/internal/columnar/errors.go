package columnar

import (
	"errors"
	"fmt"
	"io"

	"github.com/sluice-engine/sluice/internal/control"
)

// Errors about a file of either format.
var (
	ErrTooWide  = Refusef("it has more than %d columns", MaxColumns)
	ErrTooDeep  = Refusef("its columns are nested more than %d deep", MaxDepth)
	ErrNoFooter = errors.New("it has no footer, as when it is cut short or still being written")
)

// refusal is an error about a file that may well be whole.
type refusal struct{ error }

// Refusef returns an error that Damaged does not call damage.
func Refusef(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

// Damaged makes an error in a file's bytes final. It drops the cause's identity,
// so that no io.EOF inside passes for the end of the rows.
func Damaged(err error) error {
	if refused, ok := errors.AsType[refusal](err); ok {
		return control.Permanent(refused.error)
	} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return control.Permanent(fmt.Errorf("the file is damaged or cut short: %s", err.Error()))
	} else if err != nil {
		return control.Permanent(fmt.Errorf("the file is damaged: %s", err.Error()))
	}
	return nil
}

// Guard runs a library's code, which panics on some bad input.
func Guard(run func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			if err, _ = cause.(error); err == nil {
				err = fmt.Errorf("%v", cause)
			}
		}
	}()
	return run()
}

// TooManyItems is the error for lists beyond MaxItems.
func TooManyItems(column string) error {
	return fmt.Errorf("column %.200q has more than %d items in a few rows", column, MaxItems)
}

// UnexpectedNull is the error for a null in a column that its file was begun without.
func UnexpectedNull(column string) error {
	return fmt.Errorf("column %.200q has a null, and the first rows of its file said that it has none", column)
}
